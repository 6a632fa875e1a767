summary: policies trained with NUS and with the agenda user on DSTC2, each tested with both
source: Kreyssig et al. 2018, the means over runs, as given in published slides
corpora:
  dstc2: {stand_in: cafes}
seeds: 5

users:
  nus: {method: nus}
policies:
  on-nus: {method: ppo, users: [nus], turns: 1000000}
  on-agenda: {method: ppo, users: [agenda], turns: 1000000}
crossplay: {dialogues: 2000}

rows:
  - {name: "trained with NUS, tested with NUS", system: on-nus, user: nus, published: .966}
  - {name: "trained with NUS, tested with agenda", system: on-nus, user: agenda, published: .940}
  - {name: "trained with agenda, tested with NUS", system: on-agenda, user: nus, published: .455}
  - {name: "trained with agenda, tested with agenda", system: on-agenda, user: agenda, published: .995}

differences:
  - The published NUS writes text. This one gives acts, which the system hears without error.
  - The judge, the goals, the agenda user and the PPO policy are Duologue's, so compare the order of
    the figures more than their size.
  - Each seed trains its own NUS and policies.
