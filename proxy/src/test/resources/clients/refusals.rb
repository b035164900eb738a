# redis-rb, driven as RefusalsTest.java describes.
require "redis"

REDIS = Redis.new(host: "127.0.0.1", port: Integer(ENV.fetch("PORT")), timeout: 60)
$stdout.sync = true

def transaction(key)
  result = REDIS.multi { |queue| ["{k}first", key].each { |each| queue.set(each, 1) } }
  result ? "committed" : "nil"
end

$stdin.each_line do |line|
  step, key = line.split
  case step
  when "transaction" then puts transaction(key)
  when "set" then puts REDIS.set(key, 1)
  else puts REDIS.public_send(step, key)
  end
rescue Redis::BaseError => e
  puts "threw #{e.message}"
end
