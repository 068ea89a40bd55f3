# Audits the model that `python train.py` releases: fedprobe run audit.yaml

released:
  model: release/model.pt
  members: release/members.npz
  held_out: release/held_out.npz

model:
  name: task.py:Net   # the network that the weights belong to
  input_mean: 0.3     # task.py scales images in [0, 1] by these
  input_std: 0.4

# The rest is the app's recipe, for shadow models. Without it, the training-free attacks still run.
training: {batch_size: 20, learning_rate: 0.05, momentum: 0.9}
federation: {rounds: 10, local_epochs: 3}
shadows:
  central: {count: 8}
