<?php
// phpredis, driven as ScriptApplication.java describes, with one worker.
declare(strict_types=1);

/** The host and port of the server that holds the key. */
function locate(string $key): array
{
    $seed = ['127.0.0.1', (int) getenv('PORT')];
    if (getenv('MODE') === 'STANDALONE') {
        return $seed;
    }
    if (getenv('MODE') === 'SENTINEL') {
        return (new RedisSentinel(...$seed))->getMasterAddrByName(getenv('MASTER'));
    }
    // RedisCluster can WATCH, but after a nil EXEC it blocks until its read time-out.
    $cluster = new RedisCluster(null, [implode(':', $seed)], 60, 60, true);
    $slot = $cluster->cluster($key, 'keyslot', $key);
    $covers = fn (array $range): bool => $range[0] <= $slot && $slot <= $range[1];
    return current(array_filter($cluster->cluster($key, 'slots'), $covers))[2];
}

/** A persistent connection, taken from the pool as each request would take it. */
function borrow(string $key): Redis
{
    [$host, $port] = locate($key);
    $redis = new Redis();
    $redis->pconnect($host, (int) $port);
    if (getenv('MODE') === 'STANDALONE') {
        $redis->auth(getenv('PASSWORD'));
        $redis->select((int) getenv('DATABASE'));
    }
    $redis->client('setname', getenv('NAME'));
    return $redis;
}

function ask(string|int $line): string|false
{
    echo "$line\n";
    return fgets(STDIN);
}

function attempt(string $key, bool $pause): bool
{
    $redis = borrow($key);
    $redis->watch($key);
    $read = (int) $redis->get($key);
    if ($pause) {
        ask('paused');
    }
    return $redis->multi()->set($key, $read + 1)->exec() === [true];
}

$answer = phpversion('redis');
while ($order = ask($answer)) {
    $increments = (int) explode(' ', $order)[1];
    for ($commits = $attempts = 0; $commits < $increments; $attempts++) {
        $commits += (int) attempt(getenv('KEY'), $attempts === 0);
    }
    $answer = $attempts - $commits;
}
