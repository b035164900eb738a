# redis-rb, driven as ScriptApplication.java describes.
require "connection_pool"
require "redis"

KEY = ENV.fetch("KEY")
INPUT = Mutex.new
seed = { host: "127.0.0.1", port: Integer(ENV.fetch("PORT")) }
options =
  case ENV.fetch("MODE")
  when "CLUSTER" then { cluster: [seed] }
  when "SENTINEL" then { url: "redis://#{ENV.fetch("MASTER")}", sentinels: [seed], role: :master }
  else seed.merge(db: ENV.fetch("DATABASE"), password: ENV.fetch("PASSWORD"))
  end
POOL = ConnectionPool.new(timeout: 60) { Redis.new(id: ENV.fetch("NAME"), timeout: 60, **options) }

def ask(line)
  $stdout.syswrite("#{line}\n")
  INPUT.synchronize { $stdin.gets }
end

def attempt(pause)
  POOL.with do |redis|
    redis.watch(KEY) do
      read = Integer(redis.get(KEY))
      ask("paused") if pause
      redis.multi { |transaction| transaction.set(KEY, read + 1) }
    end
  end
end

def work(increments)
  commits = aborts = 0
  attempt((commits + aborts).zero?) ? commits += 1 : aborts += 1 while commits < increments
  aborts
end

answer = Redis::VERSION
while (order = ask(answer))
  workers, increments = order.split.map(&:to_i)
  answer = Array.new(workers) { Thread.new { work(increments) } }.sum(&:value)
end
