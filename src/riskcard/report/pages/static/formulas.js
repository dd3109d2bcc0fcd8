// Derived inputs, worked out as schema/formulas.py and scorecard/ties.py do.

const holds = (x) => Math.abs(x) > 0;
const truth = (test) => (a, b) => (Number.isNaN(a) || Number.isNaN(b) ? NaN : Number(test(a, b)));
// Each takes as many values as it names. Here a blank is NaN.
const OPERATIONS = {
  blank: () => NaN,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": (a, b) => a ** b,
  "<": truth((a, b) => a < b),
  "<=": truth((a, b) => a <= b),
  "=": truth((a, b) => a === b),
  and: (a, b) => (a === 0 || b === 0 ? 0 : 1 + 0 * a * b),
  or: (a, b) => (holds(a) || holds(b) ? 1 : a + b),
  least: (a, b) => Math.min(a, b),
  greatest: (a, b) => Math.max(a, b),
  coalesce: (a, b) => (Number.isNaN(a) ? b : a),
  abs: (a) => Math.abs(a),
  ln: (a) => Math.log(a),
  floor: (a) => Math.floor(a),
  "is blank": (a) => Number(Number.isNaN(a)),
  if: (test, a, b) => (holds(test) ? a : b),
};

// A step is a number, an operation, or a list that holds an input's position.
function evaluate(steps, numberAt) {
  const stack = [];
  for (const step of steps) {
    const operation = typeof step === "string" && OPERATIONS[step];
    const value = operation ? operation(...stack.splice(stack.length - operation.length)) : Array.isArray(step) ? numberAt(step[0]) : step;
    stack.push(Number.isFinite(value) ? value + 0 : NaN);
  }
  return stack[0];
}

function operandOf({ meanings, noAmounts }, value) {
  if (value === null || noAmounts.includes(value)) return NaN;
  return meanings.length ? (meanings.at(value) ?? NaN) : value;
}

// The values, with whatever follows from the one at `moved` worked out again.
function settled(values, moved) {
  const [result, found] = [[...values], {}];
  for (const j of inputs[moved].moves) {
    const value = (found[j] = evaluate(inputs[j].steps, (k) => found[k] ?? operandOf(inputs[k], result[k])));
    result[j] = Number.isNaN(value) ? null : inputs[j].levels.length ? inputs[j].meanings.indexOf(value) : value;
  }
  return result;
}
