summary: nus-crossplay in words, with the NUS that writes its own
source: Kreyssig et al. 2018, the means over runs, as given in published slides
corpora:
  dstc2: {stand_in: cafes}
seeds: 3
text: true

users:
  nus: {method: nus-words}
policies:
  on-nus: {method: ppo, users: [nus], turns: 300000}
  on-agenda: {method: ppo, users: [agenda], turns: 300000}
crossplay: {dialogues: 1000}

rows:
  - {name: "trained with NUS, tested with NUS", system: on-nus, user: nus, published: .966}
  - {name: "trained with NUS, tested with agenda", system: on-nus, user: agenda, published: .940}
  - {name: "trained with agenda, tested with NUS", system: on-agenda, user: nus, published: .455}
  - {name: "trained with agenda, tested with agenda", system: on-agenda, user: agenda, published: .995}

differences:
  - The agenda user speaks through the templates, and the rule reader reads both users.
  - Code ends NUS's dialogues, and says an act that the goal needs where no utterance of the beam is
    about the task.
  - The judge, the goals, the agenda user and the PPO policy are Duologue's, so compare the order of
    the figures more than their size.
  - Each seed trains its own NUS and policies.
