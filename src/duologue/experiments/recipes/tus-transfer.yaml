summary: TUS from MultiWOZ alone and from three corpora, on services that neither saw
corpora:
  sgd: {stand_in: trips}
  multiwoz: {stand_in: cafes, folders: [mwoz]}
  dstc2: {stand_in: cafes}
seeds: 3

users:
  # A model is chosen on val, so the tested services must be left out of that too.
  joint: {method: tus, corpora: [multiwoz, sgd, dstc2], without: [unseen], settings: {epochs: 8}}
  alone: {method: tus, corpora: [multiwoz]}
crossplay: {dialogues: 2000, unseen: true}

rows:
  - {name: MultiWOZ alone, metric: act_f1, user: alone}
  - {name: three corpora, metric: act_f1, user: joint}
  - {name: gain from three corpora, metric: act_f1, user: joint, minus: {user: alone}}
  - {name: "MultiWOZ alone, with the rule system", user: alone}
  - {name: "three corpora, with the rule system", user: joint}
  - {name: "gain from three corpora, with the rule system", user: joint, minus: {user: alone}}

differences:
  - There is no published figure.
  - The services are unseen, but only the joint user knows SGD's style of dialogue and labels, and
    SGD's train split has services on the same subjects as some of them.
  - The joint user makes fewer passes over more dialogues, and more updates in all.
