summary: a supervised pair on DSTC2, beside pairs that learn at once by WoLF-PHC and by Q-learning
corpora:
  dstc2: {stand_in: cafes}
seeds: 3

# The supervised runs have the budget of the warm start that the joint methods make for themselves.
users:
  sl-user: {method: mlp, turns: 200000, settings: {width: 32, batch: 32, epochs: 30}}
policies:
  sl-system: {method: bc, turns: 200000, settings: {epochs: 30}}
  wolf-phc: {method: wolf-phc, turns: 600000}
  iql: {method: iql, turns: 600000}
crossplay: {dialogues: 2000}

rows:
  - {name: supervised, system: sl-system, user: sl-user}
  - {name: supervised, system: sl-system, user: sl-user, metric: turns}
  - {name: WoLF-PHC, system: wolf-phc, user: wolf-phc}
  - {name: WoLF-PHC, system: wolf-phc, user: wolf-phc, metric: turns}
  - {name: IQL, system: iql, user: iql}
  - {name: IQL, system: iql, user: iql, metric: turns}
  - {name: WoLF-PHC less supervised, system: wolf-phc, user: wolf-phc, minus: {system: sl-system, user: sl-user}}
  - {name: IQL less supervised, system: iql, user: iql, minus: {system: sl-system, user: sl-user}}

differences:
  - Papangelis et al. 2019 find that the WoLF-PHC pair beats the supervised one. No figure of theirs
    is given here, as none has been checked against the paper.
  - The published agents keep tables. These use networks, and exchange acts that are heard without
    error.
  - The judge, the goals and the rewards are Duologue's.
  - The supervised user samples at temperature 0.5, and the others at 1, as they were trained.
  - Each seed trains its own pairs.
