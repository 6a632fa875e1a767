format: 1
name: trips
description: Plan a trip to the invented town of Larkhaven, with meals, rooms, sights, ferries and taxis.

services:
  restaurant:
    description: Places to eat.
    table: restaurants.csv
    name: name
    slots:
      area: &area
        description: the part of town
        synonyms:
          centre: [center, town centre, downtown]
          harbour: [harbor, waterfront, by the sea]
          old town: [old quarter]
          riverside: [by the river]
        wording:
          request: ["Which part of town would suit you?"]
      price: &price
        description: the price range
        synonyms:
          cheap: [inexpensive, budget]
          moderate: [mid-range, moderately priced]
          expensive: [upmarket, pricey]
      food:
        description: the kind of food
        synonyms:
          seafood: [fish]
          vegetarian: [veggie, meat-free]
          barbecue: [bbq]
      phone: &phone
        description: the phone number
      address: &address
        description: the street address
      postcode: &postcode
        description: the postcode
        kind: text
      people: &people
        description: the number of people
        values: {1: 3, 2: 6, 3: 3, 4: 4, 5: 2, 6: 2, 7: 1, 8: 1}
      day:
        description: the day of the meal
      time:
        description: the time of the meal
        values: ["12:00", "12:30", "13:00", "13:30", "14:00", "17:30", "18:00", "18:30", "19:00",
                 "19:30", "20:00", "20:30", "21:00"]
      reference: &reference
        description: the booking reference
        pattern: "??######"
    tasks:
      find:
        description: find a restaurant
        optional: {food: 0.75, area: 0.65, price: 0.6}
        answers: {phone: 0.35, address: 0.35, postcode: 0.25, food: 0.15, area: 0.15, price: 0.15}
        by_name: 0.2
        relax: 0.25
      book:
        kind: transaction
        description: book a table
        required: [people, day, time]
        answers: {reference: 1}
        fails: {time: 0.25, day: 0.05}

  hotel:
    description: Places to stay.
    table: hotels.csv
    name: name
    slots:
      area: *area
      price: *price
      type:
        description: the kind of place
        synonyms:
          guesthouse: [guest house, bed and breakfast, b&b]
          inn: [pub with rooms]
      stars:
        description: the number of stars
        match: at_least
      parking:
        description: whether there is parking
      wifi:
        description: whether there is wifi
      phone: *phone
      address: *address
      postcode: *postcode
      people: *people
      day:
        description: the day of arrival
      nights:
        description: the number of nights
        values: {1: 2, 2: 4, 3: 3, 4: 2, 5: 1}
      reference: *reference
    tasks:
      find:
        description: find a place to stay
        optional: {area: 0.5, price: 0.5, type: 0.45, stars: 0.45, parking: 0.4, wifi: 0.4}
        answers: {phone: 0.25, address: 0.25, postcode: 0.2, area: 0.15, price: 0.15, stars: 0.1,
                  parking: 0.1, wifi: 0.1}
        by_name: 0.2
        relax: 0.2
      book:
        kind: transaction
        description: book a room
        required: [people, day, nights]
        answers: {reference: 1}
        fails: {nights: 0.2, day: 0.1}

  sight:
    description: Things to see and do.
    table: sights.csv
    name: name
    slots:
      area: *area
      type:
        description: the kind of sight
        synonyms:
          gallery: [art gallery]
          garden: [park]
          theatre: [theater, playhouse]
          viewpoint: [lookout]
      fee:
        description: the entrance fee
        kind: category
      opens:
        description: the opening time
      phone: *phone
      address: *address
      postcode: *postcode
    tasks:
      find:
        description: find something to see
        optional: {type: 0.75, area: 0.7}
        answers: {fee: 0.4, phone: 0.35, address: 0.35, postcode: 0.3, opens: 0.2, area: 0.15,
                  type: 0.15}
        by_name: 0.25
        relax: 0.15

  ferry:
    description: Sailings between Larkhaven and the islands.
    table: ferries.csv
    name: none
    slots:
      from:
        description: the port of departure
      to:
        description: the port of arrival
      day:
        description: the day of the crossing
      leave:
        description: the time of departure
        match: at_least
      arrive:
        description: the time of arrival
        match: at_most
      sailing:
        description: the number of the sailing
      fare:
        description: the price of a ticket
      duration:
        description: the length of the crossing
      people: *people
      reference: *reference
    tasks:
      find:
        description: find a ferry
        required: [from, to, day]
        one_of: [leave, arrive]
        answers: {fare: 0.35, duration: 0.3, sailing: 0.3, leave: 0.2, arrive: 0.2}
        relax: 0
      book:
        kind: transaction
        description: buy ferry tickets
        required: [people]
        answers: {reference: 1}

  taxi:
    description: Rides around town. There is no table, so the answers are generated.
    slots:
      from:
        description: the place to be picked up
        values_from: [hotel.name, restaurant.name, sight.name]
      to:
        description: the place to be taken to
        values_from: [hotel.name, restaurant.name, sight.name]
      leave:
        description: the time to be picked up
        kind: time
      arrive:
        description: the time to arrive by
        kind: time
      car:
        description: the car that will come
        values: [black saloon, blue estate, green hatchback, grey minivan, red saloon, white minibus]
      phone:
        description: the driver's phone number
        pattern: "07700 900###"
    tasks:
      order:
        kind: transaction
        description: order a taxi
        required: [from, to]
        one_of: [leave, arrive]
        answers: {car: 0.9, phone: 0.9}

links:
  # A taxi runs between two of the places chosen, and is in time for a booked table.
  - set: {taxi.from: hotel.name, taxi.to: restaurant.name, taxi.arrive: restaurant.time}
  - set: {taxi.from: sight.name, taxi.to: restaurant.name, taxi.arrive: restaurant.time}
  - set: {taxi.from: hotel.name, taxi.to: restaurant.name}
  - set: {taxi.from: sight.name, taxi.to: restaurant.name}
  - set: {taxi.from: hotel.name, taxi.to: sight.name}
  # The same party, on the same day, in the same part of town.
  - set: {restaurant.people: hotel.people, restaurant.day: hotel.day}
    chance: 0.6
  - set: {hotel.people: ferry.people, hotel.day: ferry.day}
    chance: 0.6
  - set: {ferry.day: restaurant.day}
    chance: 0.6
  - set: {ferry.people: restaurant.people}
    chance: 0.6
  - set: {restaurant.area: sight.area}
    chance: 0.4
  - set: {restaurant.area: hotel.area}
    chance: 0.3
  - set: {sight.area: hotel.area}
    chance: 0.3

goals:
  restaurant.find: 5
  restaurant.find, restaurant.book: 7
  hotel.find: 3
  hotel.find, hotel.book: 5
  sight.find: 3
  ferry.find: 2
  ferry.find, ferry.book: 3
  taxi.order: 4
  hotel.find, sight.find: 3
  hotel.find, hotel.book, restaurant.find, restaurant.book: 4
  sight.find, restaurant.find: 3
  sight.find, restaurant.find, restaurant.book: 4
  sight.find, ferry.find, ferry.book: 7
  ferry.find, sight.find: 3
  ferry.find, hotel.find: 3
  ferry.find, ferry.book, hotel.find, hotel.book: 8
  restaurant.find, ferry.find, ferry.book: 4
  restaurant.find, restaurant.book, ferry.find: 4
  restaurant.find, restaurant.book, ferry.find, ferry.book: 4
  hotel.find, hotel.book, sight.find, taxi.order: 6
  hotel.find, restaurant.find, taxi.order: 2
  hotel.find, hotel.book, restaurant.find, restaurant.book, taxi.order: 6
  sight.find, restaurant.find, taxi.order: 2
  sight.find, restaurant.find, restaurant.book, taxi.order: 5
