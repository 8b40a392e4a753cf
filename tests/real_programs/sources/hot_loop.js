// Hot enough for the optimising compiler, then a change of type that undoes its work.
function mix(values, rounds) {
  let hash = 0;
  for (let i = 0; i < rounds; i++) hash = (Math.imul(hash, 31) + values[i % values.length].x) | 0;
  return hash;
}

const values = Array.from({ length: 1000 }, (_, x) => ({ x }));
console.log(mix(values, 20_000_000));
values[7] = { y: 1, x: 0.5 };
console.log(mix(values, 1_000_000));

let words = 0;
for (let i = 0; i < 50_000; i++) words += `item ${i} of many`.split(/\s+/).length;
setTimeout(() => console.log(words), 1);
console.log(require(process.argv[2])());
