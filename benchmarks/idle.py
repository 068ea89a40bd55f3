"""A client that loads the model and sends it back, which leaves the cost of a round itself."""

from fl.update import ClientUpdate


class Idle(ClientUpdate):
    def begin(self) -> None:
        self.epochs = 0
