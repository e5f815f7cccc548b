/** A seeded generator (sfc32), with the draws that plans are made of. */
export function seeded(seed) {
  let [a, b, c, d] = [seed >>> 0, Math.floor(seed / 2 ** 32), 0x9e3779b9, 1];
  const next = () => {
    const t = (((a + b) | 0) + d) | 0;
    d = (d + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + t) | 0;
    return (t >>> 0) / 2 ** 32;
  };
  for (let warmUp = 0; warmUp < 15; warmUp++) next();
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  const hex = (digits) =>
    Math.floor((1 + next()) * 16 ** digits)
      .toString(16)
      .slice(1);
  return {
    next,
    between,
    chance: (probability) => next() < probability,
    pick: (...choices) => choices[between(0, choices.length - 1)],
    uuid: () => `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(6)}${hex(6)}`,
  };
}
