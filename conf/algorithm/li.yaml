description: Li, Huang, Gu and Tian's Bayes model of colours and their pairs
model: li
refiner: open_close_fill
