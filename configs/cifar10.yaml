# All 60,000 CIFAR-10 images and the full ResNet-18, for a GPU.

data:
  source: cifar10             # downloaded once
  candidates: 20000           # 10,000 held out resolve 0.1% FPR; the rest is the attacker's auxiliary data
  clients: 10

model:
  name: resnet18

federation:
  rounds: 15
  local_epochs: 2
  strategy: FedAvg

shadows:
  federated: {count: 6}
  shapool: {pools: 2, pathways: 8, alignment_epochs: 1}
