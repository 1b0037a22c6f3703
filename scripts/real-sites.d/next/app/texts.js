export const beans = "Sow beans once the soil is warm to the hand. Push each seed a knuckle deep, water the row well, and set the poles before the shoots appear, so that no root is disturbed later.";
export const peas = "Peas like a cold start. Soak them overnight, sow them thickly in a shallow trench, and give them twigs to climb. Pick every other day, or the plants stop flowering.";
