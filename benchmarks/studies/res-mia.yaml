# The figures under `attacks` are from "Res-MIA: A Training-Free Resolution-Based Membership Inference Attack
# on Federated Learning Models": ResNet-18, CIFAR-10, 10 clients.

sizes:
  cpu: {preset: cifar10-cpu, shadows: {}}
  full: {preset: cifar10, shadows: {}, data.member_fraction: 0.83}  # 50,000 members

studies:
  res-mia:
    title: Res-MIA against the other training-free attacks, and by its schedule
    cpu: {data.limit: 2000, federation.local_epochs: 5}  # a leak about as large as the paper's
    columns: [accuracy, AUC, FPR at 80% TPR, clients' AUC, ms a record]
    attacks: {res-mia}
    variants:
      K = 5:
        attacks:
          loss: {AUC: 0.75}
          entropy: {AUC: 0.68}
          confidence: {FPR: 0.38}
          res-mia: {AUC: 0.88, FPR: 0.19, clients: 0.86 to 0.89, ms: 18.9}
      K = 1: {set: {attacks.res_mia.factors: [2]}}
      K = 2: {set: {attacks.res_mia.factors: [2, 4]}}
      K = 3: {set: {attacks.res_mia.factors: [2, 4, 8]}}
      K = 4: {set: {attacks.res_mia.factors: [2, 4, 8, 16]}}
      K = 3, bilinear:
        set: {attacks.res_mia: {factors: [2, 4, 8], enlargement: bilinear}}
        attacks: {res-mia: {AUC: 0.72}}

  # `pretrained` needs runs/resnet18.safetensors; examples/pretrained.py says where to get it.
  res-mia-regimes:
    title: Where Res-MIA might beat the loss attack
    columns: [accuracy, AUC, FPR at 80% TPR]
    attacks: {loss, entropy, res-mia}
    variants:
      few records:
        set: {shadows: {federated: {count: 2}}}
        attacks: {loss, entropy, res-mia, res-mia/federated, rmia-online/federated}
        cpu: {data.limit: 1000, federation: {rounds: 15, local_epochs: 5}}
        full: {data.limit: 6000, federation: {rounds: 20, local_epochs: 5}}
      long training:
        cpu: {data.limit: 2000, federation: {rounds: 20, local_epochs: 10}}
        full: {federation: {rounds: 100, local_epochs: 5}}
      smoothed labels:
        set: {training.label_smoothing: 0.2}
        cpu: {data.limit: 1000, federation: {rounds: 15, local_epochs: 5}}
        full: {data.limit: 6000, federation: {rounds: 20, local_epochs: 5}}
      skewed clients:
        set: {data.partition: dirichlet, data.concentration: 0.1}
        cpu: {data.limit: 1000, federation: {rounds: 15, local_epochs: 5}}
      enlarged:
        set: {model.stem: imagenet}
        cpu: {data.limit: 1000, data.image_size: 96, model.width: 16, federation.local_epochs: 5}
        full: {data.image_size: 224}
      pretrained:
        set:
          model:
            name: examples/pretrained.py:resnet18
            options: {weights: runs/resnet18.safetensors}
            input_mean: [0.485, 0.456, 0.406]
            input_std: [0.229, 0.224, 0.225]
        cpu: {data.limit: 600, data.image_size: 64, federation: {rounds: 12, local_epochs: 6}}
        full: {data.image_size: 224}
