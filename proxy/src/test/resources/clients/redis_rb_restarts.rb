# redis-rb, as RestartsTest.java describes.
require "redis"

redis = Redis.new(port: Integer(ENV.fetch("PORT")), timeout: 60)
0.step do |id|
  redis.rpush("plain", "redis-rb #{id}")
  redis.watch("n") do
    read = Integer(redis.get("n"))
    redis.multi do |transaction|
      transaction.set("n", read + 1)
      transaction.rpush("commits", "redis-rb #{read}")
    end
  end
  sleep(rand * 0.004)
rescue Redis::BaseError, SystemCallError # It lets a reset during connect through unwrapped.
  sleep(0.02)
end
