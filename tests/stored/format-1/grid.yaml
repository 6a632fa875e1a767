domain: domain
methods:
  ppo: {width: [4], slot_width: [4], dialogues: [4]}
seeds: 1
turns: 50
dialogues: 5
