format: 1
name: bank
description: Everyday errands at an invented bank. Each is a form to fill in.

services:
  transfer:
    description: Money transfers.
    slots:
      account:
        description: the account to use
        values: [current, savings, joint, business]
      recipient:
        description: the recipient
        values: [Amara Okafor, Bruno Silva, Chen Wei, Dara Quinn, Elif Kaya, Farid Haddad,
          Greta Lind, Hana Sato, Ivan Petrov, Julia Novak]
      amount:
        description: the amount
        kind: number
        values: [20, 35, 50, 75, 120, 150, 250, 400, 600, 900]
      currency:
        description: the currency
        values: [euros, pounds, dollars, francs]
      day:
        description: the day
      reference:
        description: the reference
        pattern: "TR######"
    tasks:
      send:
        kind: transaction
        description: make a transfer
        required: [account, recipient, amount, currency, day]
        answers: {reference: 0.7}
  bill:
    description: Household bills.
    slots:
      utility:
        description: the utility
        values: [electricity, gas, water, broadband, insurance]
      month:
        description: the month
        values: [January, February, March, April, June, July, September, October]
      method:
        description: the payment method
        values: [direct debit, standing order, instant payment]
      day:
        description: the day
      reference:
        description: the reference
        pattern: "BL######"
    tasks:
      pay:
        kind: transaction
        description: pay a bill
        required: [utility, month, method, day]
        answers: {reference: 0.7}
  card:
    description: Replacement cards.
    slots:
      type:
        description: the type of card
        values: [debit, credit, prepaid, travel]
      reason:
        description: the reason
        values: [loss, theft, damage, expiry, fraud]
      colour:
        description: the colour
        values: [black, blue, coral, green, silver]
      delivery:
        description: the delivery method
        values: [post, courier, collection]
      reference:
        description: the reference
        pattern: "CD######"
    tasks:
      replace:
        kind: transaction
        description: replace a card
        required: [type, reason, colour, delivery]
        answers: {reference: 0.7}
  appointment:
    description: Meetings with an adviser.
    slots:
      topic:
        description: the topic
        values: [mortgages, pensions, loans, investments, overdrafts]
      branch:
        description: the branch
        values: [Harbour Road, Market Square, Mill Lane, Station Parade, Uplands]
      day:
        description: the day
        values: [Monday, Tuesday, Wednesday, Thursday, Friday]
      time:
        description: the time
        values: ["09:30", "10:00", "11:00", "12:30", "14:00", "15:30", "16:00"]
      reference:
        description: the reference
        pattern: "AP######"
    tasks:
      book:
        kind: transaction
        description: book an appointment
        required: [topic, branch, day, time]
        answers: {reference: 0.7}
