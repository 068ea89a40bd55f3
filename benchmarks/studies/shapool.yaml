# The figures under `attacks` are from "Toward Efficient Inference Attacks: Shadow Model Sharing via
# Mixture-of-Experts": ResNet-18, CIFAR-100 unless a study says otherwise, a centrally trained target,
# hours on an RTX 3090.
# A pool here is a pair, so each of the two reads out half of the paper's pathways.

sizes:
  cpu:
    preset: cifar100
    data: {source: cifar100, limit: 4000, candidates: 3000, clients: 1}
    model: {width: 16, stem: imagenet}
    training: {learning_rate: 0.1, weight_decay: 5e-4, schedule: cosine}
    federation: {rounds: 6, local_epochs: 2}
    attacks.views: 2
    shadows:
      shapool: {experts: 2, pathways: 4, epochs: 12, alignment_epochs: 4, warm_start: 0, match_target: false}
  full:
    preset: cifar100
    data: {source: cifar100, limit: 50000, candidates: 10000, clients: 1}
    training: {learning_rate: 0.1, weight_decay: 5e-4, schedule: cosine, augment: true}
    federation: {rounds: 50, local_epochs: 2}
    shadows:
      shapool: {experts: 4, pathways: 32, epochs: 100, alignment_epochs: 10, warm_start: 0, match_target: false}

studies:
  equal-cost:
    seeds: [1, 2, 3]
    title: One pair of pools against four ordinary shadows
    columns: &columns [shadows' accuracy, AUC, TPR at 1% FPR, training images, seconds]
    variants:
      4 shadows:
        set: {shadows: {central: {count: 4}}}
        attacks:
          lira-offline/central: {AUC: 0.73, TPR: 0.22, hours: 0.5}  # two are OUT for each record
          lira-online/central: {AUC: 0.90, TPR: 0.34, hours: 1.0}
          rmia-offline/central:
          rmia-online/central:
      1 pool:
        attacks:
          lira-offline/shapool: {AUC: 0.82, TPR: 0.32, hours: 0.4}
          lira-online/shapool: {AUC: 0.92, TPR: 0.42, hours: 1.0}
          rmia-offline/shapool:
          rmia-online/shapool:
      1 pool, with our defaults:
        set: {shadows.shapool.warm_start: 0.5, shadows.shapool.match_target: true}
        attacks: {lira-offline/shapool, lira-online/shapool, rmia-offline/shapool, rmia-online/shapool}

  equal-cost-cifar10:
    title: One pair of pools against four ordinary shadows, on CIFAR-10
    cpu: {data.source: cifar10}
    full: {data.source: cifar10}
    columns: *columns
    variants:
      4 shadows:
        set: {shadows: {central: {count: 4}}}
        attacks:
          lira-offline/central: {AUC: 0.51, TPR: 0.06, hours: 0.5}
          lira-online/central: {AUC: 0.69, TPR: 0.11, hours: 1.0}
      1 pool:
        attacks:
          lira-offline/shapool: {AUC: 0.63, TPR: 0.09, hours: 0.5}
          lira-online/shapool: {AUC: 0.71, TPR: 0.11, hours: 1.0}

  equal-cost-networks:
    title: One pair of pools against four ordinary shadows, with other networks
    columns: *columns
    variants:
      VGG-16, 4 shadows:
        set: {model: {name: vgg16}, shadows: {central: {count: 4}}}
        cpu: {model.width: 16, training.learning_rate: 0.01}
        attacks:
          lira-offline/central: {AUC: 0.69, TPR: 0.16, hours: 0.4}
          lira-online/central: {AUC: 0.86, TPR: 0.25, hours: 0.9}
      VGG-16, 1 pool:
        set: {model: {name: vgg16}}
        cpu: {model.width: 16, training.learning_rate: 0.01}
        full: {shadows.shapool.experts: 3}  # of five stages, which makes about as many pathways
        attacks:
          lira-offline/shapool: {AUC: 0.76, TPR: 0.17, hours: 0.5}
          lira-online/shapool: {AUC: 0.88, TPR: 0.25, hours: 0.9}
      WRN-28-10, 4 shadows:
        set: {model: {name: wrn28-10}, shadows: {central: {count: 4}}}
        cpu: {model.width: 16, data.image_size: 16}
        attacks:
          lira-offline/central: {AUC: 0.76, TPR: 0.30, hours: 2.4}
          lira-online/central: {AUC: 0.90, TPR: 0.36, hours: 3.6}
      WRN-28-10, 1 pool:
        set: {model: {name: wrn28-10}}
        cpu: {model.width: 16, data.image_size: 16}
        attacks:
          lira-offline/shapool: {AUC: 0.81, TPR: 0.27, hours: 1.9}
          lira-online/shapool: {AUC: 0.91, TPR: 0.42, hours: 3.4}

  equal-power:
    title: Several pools against many ordinary shadows
    columns: *columns
    variants:
      many shadows:
        cpu: {shadows: {central: {count: 16}}}
        full: {shadows: {central: {count: 128}}}
        attacks:
          lira-offline/central: {AUC: 0.81, TPR: 0.36, hours: 15.4}
          lira-online/central: {AUC: 0.95, TPR: 0.55, hours: 30.7}
          rmia-offline/central: {AUC: 0.94, TPR: 0.53, hours: 7.5}
          rmia-online/central: {AUC: 0.94, TPR: 0.53, hours: 16.0}
      2 pools:
        set: {shadows.shapool.pools: 2}
        attacks: {lira-online/shapool: {AUC: 0.93, TPR: 0.48}, rmia-online/shapool}
      4 pools:
        set: {shadows.shapool.pools: 4}
        attacks:
          lira-offline/shapool: {AUC: 0.84, TPR: 0.37, hours: 1.6}
          lira-online/shapool: {AUC: 0.94, TPR: 0.53, hours: 3.9}
          rmia-offline/shapool: {AUC: 0.93, TPR: 0.52, hours: 1.8}
          rmia-online/shapool: {AUC: 0.93, TPR: 0.53, hours: 4.0}

  loss-terms:
    title: The pool's loss terms
    seeds: [1, 2, 3]
    columns: *columns
    variants:
      cross-entropy:
        set: {shadows.shapool.similarity_weight: 0, shadows.shapool.orthogonal_weight: 0}
        attacks: {lira-online/shapool: {AUC: 0.83, TPR: 0.35}, rmia-online/shapool}
      with similarity:
        set: {shadows.shapool.orthogonal_weight: 0}
        attacks: {lira-online/shapool: {AUC: 0.84, TPR: 0.36}, rmia-online/shapool}
      with orthogonality:
        set: {shadows.shapool.similarity_weight: 0}
        attacks: {lira-online/shapool: {AUC: 0.87, TPR: 0.39}, rmia-online/shapool}
      with both:
        attacks: {lira-online/shapool: {AUC: 0.87, TPR: 0.42}, rmia-online/shapool}

  strengths:
    title: The weights of the pool's loss terms
    columns: *columns
    attacks: &online {lira-online/shapool, rmia-online/shapool}
    variants:
      as usual: {}
      similarity 0.2: {set: {shadows.shapool.similarity_weight: 0.2}}
      orthogonality 0.05: {set: {shadows.shapool.orthogonal_weight: 0.05}}

  pool-shape:
    title: The numbers of experts and pathways
    columns: *columns
    attacks: *online
    variants:
      1 expert: {set: {shadows.shapool.experts: 1, shadows.shapool.pathways: 1}}
      2 experts: {set: {shadows.shapool.experts: 2}, full: {shadows.shapool.pathways: 16}}
      3 experts:
        set: {shadows.shapool.experts: 3}
        attacks: {lira-online/shapool: {TPR: 0.39}, rmia-online/shapool}
      4 experts: {cpu: null, attacks: {lira-online/shapool: {TPR: 0.42}, rmia-online/shapool}}
      6 experts:
        set: {shadows.shapool.experts: 6}
        cpu: null
        attacks: {lira-online/shapool: {TPR: 0.47}, rmia-online/shapool}
      half the pathways: {cpu: {shadows.shapool.pathways: 2}, full: {shadows.shapool.pathways: 16}}
      twice the pathways: {cpu: {shadows.shapool.pathways: 8}, full: {shadows.shapool.pathways: 64}}

  pool-fit:
    title: How closely a pool fits its records, and what that is worth
    columns: [shadows' accuracy, consistency, diversity, AUC, TPR at 1% FPR, training images]
    attacks: *online
    variants:
      2 shadows:
        set: {shadows: {central: {count: 2}}}
        attacks: {lira-online/central, rmia-online/central}
      4 shadows:
        set: {shadows: {central: {count: 4}}}
        attacks: {lira-online/central, rmia-online/central}
      1 pool: {}
      three times the epochs: {cpu: {shadows.shapool.epochs: 36}, full: null}
      warm start: {set: {shadows.shapool.warm_start: 0.5}}
      before alignment:
        set: {shadows.shapool.alignment_epochs: 1, shadows.shapool.alignment_rate: 1e-9}

  alignment:
    title: The alignment's size and epochs
    columns: *columns
    attacks: *online
    variants:
      as usual: {attacks: {lira-online/shapool: {TPR: 0.40}, rmia-online/shapool}}
      fewer records:  # the alignment's set is half of the candidates
        cpu: {data.candidates: 1200}
        full: {data.candidates: 2000}
        attacks: {lira-online/shapool: {TPR: 0.28}, rmia-online/shapool}
      1 epoch: {set: {shadows.shapool.alignment_epochs: 1}}
      until it matches the target: {set: {shadows.shapool.match_target: true, shadows.shapool.alignment_epochs: 15}}

  other-shadows:
    title: Masked and distilled shadows
    columns: *columns
    variants:
      4 shadows:
        set: {shadows: {central: {count: 4}}}
        attacks: {lira-offline/central, lira-online/central, rmia-online/central}
      4 shadows, each also masked:
        set: {shadows: {masked: {count: 4}}}
        attacks: {lira-online/masked, rmia-online/masked}
      distilled:
        cpu: {shadows: {distilled: {count: 4}}}
        full: {shadows: {distilled: {count: 64}}}
        attacks: {lira-offline/distilled: {AUC: 0.85, TPR: 0.17, hours: 1.85}, rmia-offline/distilled}
