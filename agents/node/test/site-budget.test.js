const assert = require("node:assert/strict");
const { test } = require("node:test");
const { RANKS, SiteBudget } = require("../src/site-budget");

test("a flood gets 2% of the time at most, and starves neither a rare nor a guarded write", () => {
  const WALK = 0.02;
  let [now, spent] = [0, 0];
  const walk = () => {
    now += WALK;
    spent += WALK;
    return "site";
  };
  const budget = new SiteBudget(() => now, walk);
  for (let i = 0; now < 200_000; i++, now += 0.1) {
    budget.site(i % 500, RANKS.guardedKey);
    budget.site(1, RANKS.other);
    if (i % 100 === 0) {
      assert.equal(budget.site(2, RANKS.inTransaction), "site");
    }
  }
  assert.ok(spent / now > 0.015 && spent / now < 0.021, `${spent / now}`);

  now += 10_000;
  for (let i = 0; i < 100_000; i++, now += 0.1) {
    budget.site(1, RANKS.inTransaction);
    if (i % 10_000 === 0) {
      assert.equal(budget.site(3, RANKS.other), "site");
    }
  }
});
