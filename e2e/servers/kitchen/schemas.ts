// Input schemas as generators really write them, each with something that trips a form up.

const text = { type: "string" };

/** One property of each JSON type. */
export const booking = {
  type: "object",
  properties: {
    name: { ...text, description: "Who the table is for" },
    guests: { type: "integer", minimum: 1, description: "How many are coming" },
    deposit: { type: "number" },
    outside: { type: "boolean", description: "On the terrace, if it is dry" },
    allergies: { type: "array", items: text },
    extras: { type: "object" },
    note: text,
  },
  required: ["name", "guests"],
};

export const menu = {
  type: "object",
  properties: {
    season: { anyOf: [{ ...text, enum: ["summer", "winter"] }, { type: "null" }], default: null },
    from: { ...text, format: "date", description: "The first day" },
    until: { $ref: "#/properties/from", description: "The last day" },
    covers: { type: "integer", default: 40 },
    currency: { ...text, default: "EUR" },
    diets: {
      type: "array",
      items: {
        anyOf: [
          { const: "vg", title: "Vegan" },
          { const: "gf", title: "Gluten-free" },
        ],
      },
    },
    budget: { type: ["number", "string"], description: "An amount, or a word such as “modest”" },
    chef: { allOf: [{ $ref: "#/$defs/Person" }, { properties: { stars: { type: "integer" } } }] },
    courses: { type: "array", items: { $ref: "#/$defs/Dish" } },
  },
  required: ["currency"],
  $defs: {
    Person: { type: "object", properties: { name: text }, required: ["name"] },
    Dish: { type: "object", properties: { title: text, side: { $ref: "#/$defs/Dish" } } },
  },
};

export const payment = {
  type: "object",
  oneOf: [
    {
      title: "By card",
      properties: { method: { const: "card" }, tip: { type: "number" }, number: text },
      required: ["method", "number"],
    },
    {
      title: "By voucher",
      properties: { method: { const: "voucher" }, tip: { type: "number" }, code: text },
      required: ["method", "code"],
    },
  ],
};
