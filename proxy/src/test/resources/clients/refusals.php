<?php
// phpredis, driven as RefusalsTest.java describes.
declare(strict_types=1);

$redis = new Redis();
$redis->connect('127.0.0.1', (int) getenv('PORT'));

function transaction(Redis $redis, string $key): string
{
    if (getenv('STYLE') === 'pipeline') {
        $result = $redis->pipeline()->multi()->set('{k}first', 1)->set($key, 1)->exec()->exec()[0];
    } else {
        try {
            $redis->multi()->set('{k}first', 1)->set($key, 1);
        } catch (RedisException $error) {
            $redis->discard();
            throw $error;
        }
        $result = $redis->exec();
    }
    return $result ? 'committed' : 'nil';
}

while ($line = fgets(STDIN)) {
    [$step, $key] = explode(' ', trim($line));
    try {
        echo match ($step) {
            'watch' => $redis->watch($key),
            'get' => $redis->get($key),
            'set' => $redis->set($key, 1),
            'transaction' => transaction($redis, $key),
        }, "\n";
    } catch (RedisException $error) {
        echo 'threw ', $error->getMessage(), "\n";
    }
}
