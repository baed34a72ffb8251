tint: paint
