summary: policies trained with a TUS that never saw one of the services
source: Lin et al. 2021, the zero-shot table, as given in published slides
corpora:
  multiwoz: {stand_in: trips, folders: [mwoz], services: {attraction: sight, train: ferry}}
seeds: 3

users:
  tus: {method: tus, once: true}
  no-attraction: {method: tus, without: [attraction], once: true}
  no-hotel: {method: tus, without: [hotel], once: true}
  no-restaurant: {method: tus, without: [restaurant], once: true}
  no-taxi: {method: tus, without: [taxi], once: true}
  no-train: {method: tus, without: [train], once: true}
policies:
  on-tus: {method: ppo, users: [tus], turns: 1000000}
  on-no-attraction: {method: ppo, users: [no-attraction], turns: 1000000}
  on-no-hotel: {method: ppo, users: [no-hotel], turns: 1000000}
  on-no-restaurant: {method: ppo, users: [no-restaurant], turns: 1000000}
  on-no-taxi: {method: ppo, users: [no-taxi], turns: 1000000}
  on-no-train: {method: ppo, users: [no-train], turns: 1000000}
crossplay: {dialogues: 2000}

rows:
  - {name: "full TUS, tested with agenda", system: on-tus, user: agenda, published: .79}
  - {name: "full TUS, tested with TUS", system: on-tus, user: tus, published: .69}

  - {name: "no attraction, tested with agenda", system: on-no-attraction, user: agenda, published: .77}
  - {name: "no attraction, tested with TUS", system: on-no-attraction, user: tus, published: .69}
  - name: no attraction, loss
    system: on-tus
    minus: {system: on-no-attraction}
    user: [agenda, tus]
    published: .01

  - {name: "no hotel, tested with agenda", system: on-no-hotel, user: agenda, published: .69}
  - {name: "no hotel, tested with TUS", system: on-no-hotel, user: tus, published: .62}
  - name: no hotel, loss
    system: on-tus
    minus: {system: on-no-hotel}
    user: [agenda, tus]
    published: .08

  - {name: "no restaurant, tested with agenda", system: on-no-restaurant, user: agenda, published: .76}
  - {name: "no restaurant, tested with TUS", system: on-no-restaurant, user: tus, published: .68}
  - name: no restaurant, loss
    system: on-tus
    minus: {system: on-no-restaurant}
    user: [agenda, tus]
    published: .02

  - {name: "no taxi, tested with agenda", system: on-no-taxi, user: agenda, published: .74}
  - {name: "no taxi, tested with TUS", system: on-no-taxi, user: tus, published: .69}
  - name: no taxi, loss
    system: on-tus
    minus: {system: on-no-taxi}
    user: [agenda, tus]
    published: .02

  - {name: "no train, tested with agenda", system: on-no-train, user: agenda, published: .73}
  - {name: "no train, tested with TUS", system: on-no-train, user: tus, published: .64}
  - name: no train, loss
    system: on-tus
    minus: {system: on-no-train}
    user: [agenda, tus]
    published: .06

differences:
  - The judge, the goals, the agenda user and the policy network are Duologue's, so compare the
    order of the figures more than their size.
  - The users learn from the splits that have acts, which are named below, and are smaller than the
    published network.
  - A loss is the full TUS's policy less the other, in the mean over both test users. The published
    one is the difference of the table's means.
  - Each user is trained once, so the intervals cover only the policies' seeds.
