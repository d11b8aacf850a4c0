// Prints figures beside their limits. The process fails at its end if any was missed.

/**
 * @param {string} label
 * @param {number} figure
 * @param {"<=" | ">="} relation
 * @param {number} limit
 */
export function hold(label, figure, relation, limit) {
  const holds = relation === "<=" ? figure <= limit : figure >= limit;
  console.log(`${holds ? "ok  " : "FAIL"} ${label}: ${Number(figure.toPrecision(4))} ${relation} ${limit}`);
  if (!holds) process.exitCode = 1;
}

/**
 * @param {string} label
 * @param {unknown} found
 * @param {unknown} expected
 */
export function holdEqual(label, found, expected) {
  const [shown, wanted] = [found, expected].map((value) => JSON.stringify(value));
  console.log(shown === wanted ? `ok   ${label}` : `FAIL ${label}: ${shown}, not ${wanted}`);
  if (shown !== wanted) process.exitCode = 1;
}
