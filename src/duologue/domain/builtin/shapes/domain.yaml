format: 1
name: shapes
description: Find one of 64 tiles by its colour, shape and style. The world of Task and Talk.

services:
  tile:
    description: A tile for every colour, shape and style.
    table: shapes.csv
    name: name
    slots:
      colour:
        description: the colour
      shape:
        description: the shape
      style:
        description: how it is drawn
      drawer:
        description: the number of the drawer that holds it
    tasks:
      find:
        description: find a tile
        optional: {colour: 0.7, shape: 0.7, style: 0.7}
        answers: {drawer: 0.8, colour: 0.3, shape: 0.3, style: 0.3}
