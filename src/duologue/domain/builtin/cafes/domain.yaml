format: 1
name: cafes
description: Find a cafe in the invented town of Larkhaven, and book a table.

services:
  cafe:
    description: Cafes and tea rooms.
    table: cafes.csv
    name: name
    slots:
      area:
        description: the part of town
        synonyms:
          centre: [center, town centre, downtown]
          harbour: [harbor, waterfront, by the sea]
          old town: [old quarter]
          riverside: [by the river]
        wording:
          request: ["Which part of town would suit you?"]
      price:
        description: the price range
        synonyms:
          cheap: [inexpensive, budget]
          moderate: [mid-range, moderately priced]
          expensive: [upmarket, pricey]
      speciality:
        description: what the cafe is known for
        synonyms:
          ice cream: [gelato]
          pastries: [croissants, baked goods]
      wifi:
        description: whether there is wifi
      rating:
        description: the guests' rating out of five
        match: at_least
      phone:
        description: the phone number
      address:
        description: the street address
      closes:
        description: the closing time
      people:
        description: the number of guests
        values: {1: 2, 2: 6, 3: 3, 4: 4, 5: 1, 6: 1}
      day:
        description: the day of the visit
      time:
        description: the time of the visit
        values: ["09:00", "09:30", "10:00", "10:30", "11:00", "12:00", "13:00", "14:00", "15:00"]
      reference:
        description: the booking reference
        pattern: "??####"
    tasks:
      find:
        description: find a cafe
        optional: {area: 0.6, price: 0.5, speciality: 0.6, wifi: 0.25, rating: 0.25}
        answers: {phone: 0.5, address: 0.5, closes: 0.3, price: 0.2, rating: 0.15}
      book:
        kind: transaction
        description: book a table
        required: [people, day, time]
        answers: {reference: 0.8}
        fails: {time: 0.1}
