// Its retry keeps what it read the first time, which no test without a conflict can show.
exports.buy = async function buy(redis, item) {
  await redis.watch(item);
  const left = (await redis.get(item)) - 1;
  while (!(await redis.multi().set(item, left).exec())) {
    await redis.watch(item);
  }
};

exports.buyFixed = async function buyFixed(redis, item) {
  for (let sold = null; !sold; ) {
    await redis.watch(item);
    const left = (await redis.get(item)) - 1;
    sold = await redis.multi().set(item, left).exec();
  }
};
