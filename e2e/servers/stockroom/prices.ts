// Prices an order. It has a bug on purpose: a typo breaks every order of ten or more.

const PRICES: Record<string, number> = { stapler: 900, remover: 300 };

const DISCOUNTS: Record<string, { percent: number }> = {
  none: { percent: 0 },
  bulk: { percent: 10 },
};

export function totalCents(item: string, quantity: number): number {
  if (!Object.hasOwn(PRICES, item)) throw new Error(`We do not stock ${item}`);
  const discount = quantity >= 10 ? DISCOUNTS.bluk : DISCOUNTS.none;
  return (PRICES[item] * quantity * (100 - discount.percent)) / 100;
}
