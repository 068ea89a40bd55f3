# Named variants for a sweep: fedprobe sweep cifar10-cpu --vary examples/defences.yaml

FedAvg: {}
FedProx: {federation.strategy: FedProx, federation.strategy_options: {proximal_mu: 0.1}}
FedAdam: {federation.strategy: FedAdam}
FedMedian: {federation.strategy: FedMedian}
client-DP: {privacy.client: {noise_multiplier: 0.05, clipping_norm: 2}}
record-DP: {privacy.record: {noise_multiplier: 1, clipping_norm: 1}}
