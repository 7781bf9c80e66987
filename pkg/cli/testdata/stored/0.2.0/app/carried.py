rate = 17
