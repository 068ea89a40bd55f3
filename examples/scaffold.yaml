# SCAFFOLD on skewed clients, where it is meant to help.

data: {source: digits, partition: dirichlet, concentration: 0.3}
model: {name: resnet18, width: 16}
training: {batch_size: 32, learning_rate: 0.01}
federation:
  rounds: 10
  strategy: scaffold.py:Scaffold
  client_update: scaffold.py:ScaffoldUpdate
shadows:
  federated: {count: 4}
