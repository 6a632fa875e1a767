summary: a user and a system trained together on MultiWOZ, beside pairs in which one or neither learns
source: Takanobu et al. 2020, the table of system and user pairs, as given in published slides
corpora:
  multiwoz: {stand_in: trips, folders: [mwoz]}
seeds: 3

# The supervised runs have the budget of the warm start that the joint methods make for themselves.
users:
  sl-user: {method: mlp, turns: 200000, settings: {width: 32, batch: 32, epochs: 30}}
  rl-user: {method: rl-user, system: sl-system, init: sl-user, turns: 1000000}
policies:
  sl-system: {method: bc, turns: 200000, settings: {epochs: 30}}
  rl-system: {method: ppo, users: [sl-user], init: sl-system, turns: 1000000}
  independent: {method: independent, turns: 1000000}
  crl: {method: crl, turns: 1000000}
  iterdpl: {method: iterdpl, turns: 1000000}
  madpl: {method: madpl, turns: 1000000}
crossplay: {dialogues: 1000}

rows:
  - {name: SL / SL, system: sl-system, user: sl-user, rules: madpl, metric: turns, published: 6.34}
  - {name: SL / SL, system: sl-system, user: sl-user, rules: madpl, metric: inform_f1, published: .7308}
  - {name: SL / SL, system: sl-system, user: sl-user, rules: madpl, metric: match, published: .8258}
  - {name: SL / SL, system: sl-system, user: sl-user, rules: madpl, metric: success, published: .497}
  - {name: "SL / SL, default judge", system: sl-system, user: sl-user, rules: default}

  - {name: SL / RL, system: sl-system, user: rl-user, rules: madpl, metric: turns, published: 8.75}
  - {name: SL / RL, system: sl-system, user: rl-user, rules: madpl, metric: inform_f1, published: .7686}
  - {name: SL / RL, system: sl-system, user: rl-user, rules: madpl, metric: match, published: .7628}
  - {name: SL / RL, system: sl-system, user: rl-user, rules: madpl, metric: success, published: .602}
  - {name: "SL / RL, default judge", system: sl-system, user: rl-user, rules: default}

  - {name: RL / SL, system: rl-system, user: sl-user, rules: madpl, metric: turns, published: 6.20}
  - {name: RL / SL, system: rl-system, user: sl-user, rules: madpl, metric: inform_f1, published: .7284}
  - {name: RL / SL, system: rl-system, user: sl-user, rules: madpl, metric: match, published: .7915}
  - {name: RL / SL, system: rl-system, user: sl-user, rules: madpl, metric: success, published: .511}
  - {name: "RL / SL, default judge", system: rl-system, user: sl-user, rules: default}

  - {name: RL / RL, system: independent, user: independent, rules: madpl, metric: turns, published: 7.92}
  - {name: RL / RL, system: independent, user: independent, rules: madpl, metric: inform_f1, published: .7596}
  - {name: RL / RL, system: independent, user: independent, rules: madpl, metric: match, published: .7037}
  - {name: RL / RL, system: independent, user: independent, rules: madpl, metric: success, published: .587}
  - {name: "RL / RL, default judge", system: independent, user: independent, rules: default}

  - {name: CRL, system: crl, user: crl, rules: madpl, metric: turns, published: 8.13}
  - {name: CRL, system: crl, user: crl, rules: madpl, metric: inform_f1, published: .6829}
  - {name: CRL, system: crl, user: crl, rules: madpl, metric: match, published: .8971}
  - {name: CRL, system: crl, user: crl, rules: madpl, metric: success, published: .666}
  - {name: "CRL, default judge", system: crl, user: crl, rules: default}

  - {name: IterDPL, system: iterdpl, user: iterdpl, rules: madpl, metric: turns, published: 8.79}
  - {name: IterDPL, system: iterdpl, user: iterdpl, rules: madpl, metric: inform_f1, published: .7401}
  - {name: IterDPL, system: iterdpl, user: iterdpl, rules: madpl, metric: match, published: .8104}
  - {name: IterDPL, system: iterdpl, user: iterdpl, rules: madpl, metric: success, published: .646}
  - {name: "IterDPL, default judge", system: iterdpl, user: iterdpl, rules: default}

  - {name: MADPL, system: madpl, user: madpl, rules: madpl, metric: turns, published: 8.96}
  - {name: MADPL, system: madpl, user: madpl, rules: madpl, metric: inform_f1, published: .7626}
  - {name: MADPL, system: madpl, user: madpl, rules: madpl, metric: match, published: .9098}
  - {name: MADPL, system: madpl, user: madpl, rules: madpl, metric: success, published: .701}
  - {name: "MADPL, default judge", system: madpl, user: madpl, rules: default}

differences:
  - A name gives the system first, then the user. SL is supervised, and RL is trained further by
    reinforcement.
  - The goals, the networks and the updates are Duologue's, so compare the order of the figures more
    than their size. docs/protocols.md says how the paper's measures were interpreted.
  - The engine ends a dialogue, at the domain's turn limit or when the user's goal seems met or its
    patience is gone. The published user decides that itself, within 40 turns.
  - Both sides learn from the splits that have acts, which are named below.
  - The supervised user samples at temperature 0.5, and the others at 1, as they were trained.
  - Each seed trains its own pairs.
