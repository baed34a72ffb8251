hue: paint
