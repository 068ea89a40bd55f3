# 10,000 real images and a smaller ResNet-18, for two CPU cores.

data:
  source: cifar10             # downloaded once; or --set data.source=your.npz
  limit: 10000
  clients: 10

model:
  name: resnet18
  width: 32                   # half the usual
  stem: imagenet              # shrinks the image first, for a sixteenth of the work

federation:
  rounds: 10
  local_epochs: 3
  strategy: FedAvg

shadows:
  federated: {count: 4}       # the same federation again, with other coins
  shapool: {pools: 2}         # `combined` needs two pairs to learn from

attacks:
  views: 4                    # at this size, more views cost time and find no more members
