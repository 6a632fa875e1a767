# Edit freely. `duologue check` on this folder says whether all is well.
format: 1

services:
  tiny:
    table: tiny.csv
    name: name  # the column that names a row, or `none`
    slots:  # only those that need a match, a kind, a description or synonyms
      # area: {description: the part of town, synonyms: {centre: [downtown]}}
    tasks:
      find:
        optional: [area, price]  # what users search by
        answers: [phone]  # what they ask for
      # To take bookings too, uncomment these lines:
      # book:
      #   kind: transaction
      #   required: [people, day, time]  # what users give; none of these is a column
      #   answers: [reference]  # what they get back
