# A variant is one run a seed. Its overrides are its size's, then its study's, then its own.
# Under `attacks`, each attack has the paper's figures, or null.

sizes:
  cpu: {preset: cifar10-cpu}
  full: {preset: cifar10}

studies:
  power:
    title: Each source and attack, with its power and its cost
    seeds: [1, 2, 3]
    cpu: {shadows.central: {count: 4}}
    full: {shadows.central: {count: 6}}
    columns: [accuracy, AUC, TPR at 1% FPR, training images, seconds]
    baseline: [lira-online/central, lira-offline/central, rmia-online/central, rmia-offline/central]
    attacks: {
      loss, res-mia,
      lira-offline/central, lira-online/central, rmia-offline/central, rmia-online/central, combined/central,
      lira-offline/shapool, lira-online/shapool, rmia-offline/shapool, rmia-online/shapool, combined/shapool,
      lira-offline/federated, lira-online/federated, rmia-offline/federated, rmia-online/federated,
      res-mia/federated, combined/federated, combined/all,
    }
    variants:
      IID: {}
      Dirichlet 0.5: {set: {data.partition: dirichlet}}

  readings:
    title: The two readings of IN and OUT, with and without experts, routed from the start
    cpu: {data.candidates: 4000}
    columns: [AUC, TPR at 1% FPR, training images]
    attacks: {rmia-online/shapool, combined/shapool}
    variants:
      paired pools: {set: {shadows: {shapool: {pools: 2, warm_start: 0}}}}
      forked pools: {set: {shadows: {shapool: {pools: 2, warm_start: 0, reading: forked}}}}
      paired plain networks: {set: {shadows: {shapool: {pools: 2, warm_start: 0, experts: 1}}}}
      forked plain networks: {set: {shadows: {shapool: {pools: 2, warm_start: 0, experts: 1, reading: forked}}}}
