# The SHAPOOL paper's property inference, on UCI's Adult census table with its usual column names as a header:
# fedprobe property examples/census.yaml --set data.source=adult.csv

data: {source: adult.csv, label_column: income, ignore_columns: [fnlwgt], clients: 1}
model: {name: mlp, width: 32}
training: {learning_rate: 0.01}
federation: {rounds: 1, local_epochs: 10}

property: {column: race, value: Black, shares: [0.05, 0.15], records: 2000, trials: 100}

shadows:                      # at each share
  central: {count: 32}
  shapool: {pools: 4, experts: 2, pathways: 8, epochs: 10}
