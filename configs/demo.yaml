# The default: offline, on a laptop's CPU, in about two minutes.

data:
  source: digits              # scikit-learn's handwritten digits, at their own 8 x 8
  limit: 1200
  clients: 10
  wrong_labels:               # what an exposed client looks like: a model can only fit these by heart
    client: "3"
    fraction: 0.4

model:
  name: resnet18              # full width

training:
  batch_size: 80              # all of a client's members, so an epoch is one step
  learning_rate: 0.006

federation:
  rounds: 8                   # with fewer steps, the batch-norm statistics have not settled
  local_epochs: 5
  strategy: FedAvg

shadows:
  federated: {count: 4}       # the same federation again, with other coins
  shapool:
    pools: 1                  # one pool and its complement; so few records feed two experts a stage
    epochs: 4                 # digits need no more
    alignment_epochs: 1

attacks:
  views: 4                    # at this size, more views cost time and find no more members
