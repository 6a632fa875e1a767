# MultiWOZ's services, before the importer has counted their goal statistics.
format: 1
name: multiwoz
description: A tourist desk in Cambridge, from the MultiWOZ corpus.
max_turns: 20
acts_per_turn: 6

services:
  restaurant:
    description: Places to eat.
    table: restaurant.csv
    name: name
    slots:
      name: {kind: text, description: the restaurant's name}
      food:
        kind: category
        description: the kind of food
        synonyms:
          asian oriental: [asian, oriental]
          gastropub: [gastro pub, pub food]
          seafood: [sea food]
      area: &area
        kind: category
        description: the part of town
        synonyms:
          centre: [center, central, centrally located, city centre, city center, town centre, downtown]
          north: [northern, north side]
          south: [southern, south side]
          east: [eastern, east side]
          west: [western, west side]
      price: &price
        kind: category
        description: the price range
        synonyms:
          cheap: [cheaper, cheaply, inexpensive, budget]
          moderate: [moderately, moderately priced, mid-range]
          expensive: [expensively, upscale, high end, pricey]
      address: &address {kind: text, description: the address}
      postcode: &postcode {kind: text, description: the postcode}
      phone: &phone {kind: text, description: the phone number}
      people: &people {kind: number, description: the number of people, values: {}}
      day: {kind: category, description: the day of the meal, values: {}}
      time: {kind: time, description: the time of the meal, values: {}}
      reference: &reference {kind: text, description: the booking reference, pattern: "??#?##?#"}
    tasks:
      find:
        description: find a restaurant
        optional: [food, area, price]
        answers: [food, area, price, address, postcode, phone]
      book:
        kind: transaction
        description: book a table
        required: [people, day, time]
        answers: [reference]

  hotel:
    description: Places to stay.
    table: hotel.csv
    name: name
    slots:
      name: {kind: text, description: the hotel's name}
      type:
        kind: category
        description: the kind of lodging
        synonyms:
          guesthouse: [guest house, bed and breakfast]
      area: *area
      price: *price
      stars: {kind: number, description: the star rating}
      parking: {kind: yesno, description: free parking}
      internet: {kind: yesno, description: free internet}
      address: *address
      postcode: *postcode
      phone: *phone
      people: *people
      day: {kind: category, description: the day of arrival, values: {}}
      nights: {kind: number, description: the number of nights, values: {}}
      reference: *reference
    tasks:
      find:
        description: find a place to stay
        optional: [type, area, price, stars, parking, internet]
        answers: [type, area, price, stars, parking, internet, address, postcode, phone]
      book:
        kind: transaction
        description: book a stay
        required: [people, day, nights]
        answers: [reference]

  attraction:
    description: Things to see and do.
    table: attraction.csv
    name: name
    slots:
      name: {kind: text, description: the attraction's name}
      type:
        kind: category
        description: the kind of attraction
        synonyms:
          architecture: [architectural]
          boat: [boating]
          cinema: [movie theater]
          concerthall: [concert hall]
          multiple sports: [mutliple sports, sports]
          nightclub: [night club, club]
          swimmingpool: [swimming pool, pool]
          theatre: [theater]
      area: *area
      fee: {kind: text, description: the entrance fee}
      address: *address
      postcode: *postcode
      phone: *phone
    tasks:
      find:
        description: find something to see or do
        optional: [type, area]
        answers: [type, area, fee, address, postcode, phone]

  train:
    description: Trains to and from Cambridge.
    table: train.csv
    name: none
    slots:
      id: {kind: text, description: the train's ID}
      departure:
        kind: category
        description: the station that the train leaves from
        synonyms: &stations
          birmingham new street: [birmingham]
          london kings cross: [kings cross]
          london liverpool street: [liverpool street]
          stansted airport: [stansted]
      destination:
        kind: category
        description: the station that the train goes to
        synonyms: *stations
      day: {kind: category, description: the day of travel}
      leave: {kind: time, match: at_least, description: the departure time, values: {}}
      arrive: {kind: time, match: at_most, description: the arrival time, values: {}}
      duration: {kind: text, description: the travel time}
      fare: {kind: text, description: the price of one ticket}
      people: *people
      reference: *reference
    tasks:
      find:
        description: find a train
        required: [departure, destination, day]
        one_of: [leave, arrive]
        answers: [id, leave, arrive, duration, fare]
      book:
        kind: transaction
        description: buy tickets
        required: [people]
        answers: [reference]

  taxi:
    description: Taxis around town.
    slots:
      departure:
        kind: text
        description: the place to be picked up from
        values_from: &places [restaurant.name, hotel.name, attraction.name]
      destination: {kind: text, description: the place to be taken to, values_from: *places}
      leave: {kind: time, description: the pick-up time, values: {}}
      arrive: {kind: time, description: the arrival time, values: {}}
      car: {kind: category, description: the colour and make of the car}
      phone: {kind: text, description: the driver's phone number, pattern: "07#########"}
    tasks:
      book:
        kind: transaction
        description: book a taxi
        required: [departure, destination]
        one_of: [leave, arrive]
        answers: [car, phone]

  hospital:
    description: The departments of Addenbrooke's Hospital.
    table: hospital.csv
    name: none
    slots:
      department: {kind: category, description: the department}
      address: *address
      postcode: *postcode
      phone: *phone
    tasks:
      find:
        description: find the hospital
        optional: [department]
        answers: [address, postcode, phone]

  police:
    description: The town's police station.
    table: police.csv
    name: name
    slots:
      name: {kind: text, description: the station's name}
      address: *address
      postcode: *postcode
      phone: *phone
    tasks:
      find:
        description: find the police station
        answers: [address, postcode, phone]
