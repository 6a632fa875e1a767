summary: policies trained with the agenda user, VHUS, TUS and a mixture, each tested with the others
source: Lin et al. 2021, the cross-model table, as given in published slides
corpora:
  multiwoz: {stand_in: trips, folders: [mwoz]}
seeds: 3

users:
  tus: {method: tus}
  vhus: {method: vhus}
  graph: {method: graph}
policies:
  on-tus: {method: ppo, users: [tus], turns: 1000000}
  on-vhus: {method: ppo, users: [vhus], turns: 1000000}
  on-mixture: {method: ppo, users: ["agenda:mixed", tus], turns: 1000000}
  on-agenda: {method: ppo, users: [agenda], turns: 1000000}
crossplay: {dialogues: 2000}

rows:
  - {name: "trained with agenda, tested with agenda", system: on-agenda, user: agenda, published: .93}
  - {name: "trained with agenda, tested with VHUS", system: on-agenda, user: vhus, published: .09}
  - {name: "trained with agenda, tested with TUS", system: on-agenda, user: tus, published: .58}
  - {name: "trained with VHUS, tested with agenda", system: on-vhus, user: agenda, published: .62}
  - {name: "trained with VHUS, tested with VHUS", system: on-vhus, user: vhus, published: .11}
  - {name: "trained with VHUS, tested with TUS", system: on-vhus, user: tus, published: .37}
  - {name: "trained with TUS, tested with agenda", system: on-tus, user: agenda, published: .79}
  - {name: "trained with TUS, tested with VHUS", system: on-tus, user: vhus, published: .10}
  - {name: "trained with TUS, tested with TUS", system: on-tus, user: tus, published: .69}
  - {name: "trained with the mixture, tested with agenda", system: on-mixture, user: agenda}
  - {name: "trained with the mixture, tested with TUS", system: on-mixture, user: tus}
  - {name: "trained with the mixture, tested with graph", system: on-mixture, user: graph}
  - name: trained with the mixture, worst of the three
    system: on-mixture
    user: [agenda, tus, graph]
    over_users: worst
    published: .58
    source: Lin et al. 2021, the agenda-trained policy with TUS; that table has no mixture

differences:
  - The judge, the goals, the agenda user and the policy network are Duologue's, so compare the
    order of the figures more than their size.
  - The users learn from the splits that have acts, which are named below.
  - VHUS and TUS are smaller than the published networks, and both choose among slot tokens.
  - The mixture is TUS and the agenda user with a persona drawn for each dialogue. No policy trains
    with the graph user.
  - Each seed trains its own users and policies.
