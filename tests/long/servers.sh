#!/bin/bash
# Debian's servers, with their clients, in the guest. One that is not on the PATH is skipped.
# The packages are redis-server, nginx, curl, postgresql and python3; no service needs to run.
# shellcheck disable=SC2016 # The variables in quotes belong to the guest's shell.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
LIMIT=600
PATH=$PATH:/usr/sbin:/usr/lib/postgresql/15/bin
FINDING=(--env "PATH=$PATH" --env "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-}")

REDIS='redis-server --save "" >/dev/null &
	until redis-cli ping >/dev/null 2>&1; do sleep 0.01; done
	redis-benchmark -q -c $1 -n $2 -t incr >/dev/null
	redis-cli get counter:__rand_int__
	redis-cli shutdown; wait'

# serve SERVER SCRIPT [OPTION...]: the server's chains are complete. The output is left in ./out.
serve() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
	bareprof record --machine "${MACHINE:-tcg}" "${FINDING[@]}" "${@:3}" -- sh -ec "$2" >out 2>err ||
		fail "$(tail -5 err)"
	expect_no_match 'is not implemented' err
	bareprof report --comm "$1" >top
	expect_match '^Chains: +(100|99\.[5-9])' top
}

test_redis() {
	serve redis-server "set -- 50 5000; $REDIS"
	expect_equal 'the counter' 5000 "$(cat out)"
}

# Prints the instructions of 10,000 requests over this many connections, without setting them up.
redis_cost() {
	local requests
	for requests in 12000 2000; do
		bareprof stat --machine vpmu,core=ideal "${FINDING[@]}" -r 1 -e instructions --json \
			-o $requests.json -- sh -ec "ulimit -n 4096; $REDIS" sh "$1" $requests >out ||
			return
	done
	jq -s '.[0].events[0].runs[0] - .[1].events[0].runs[0]' 12000.json 2000.json
}

test_a_request_costs_the_same_among_many_connections() {
	command -v redis-server >/dev/null || skip 'redis-server is not installed'
	local few many
	few=$(redis_cost 100)
	many=$(redis_cost 1000)
	((few > 0 && many * 100 <= few * 120)) || fail "$few instructions with 100 connections, $many with 1000"
}

test_nginx() {
	seq 100000 >large
	echo hello >small
	chmod -R a+rX .
	cat >conf <<-END
		pid pid; worker_processes 2; events {}
		http { access_log off; sendfile on; tcp_nopush on;
		$(printf '%s_temp_path temporary; ' client_body proxy fastcgi uwsgi scgi)
		server { listen 127.0.0.1:8080; root .; } }
	END
	serve nginx 'nginx -p "$PWD" -c conf -e stderr
		curl -sf http://127.0.0.1:8080/large | cmp - large
		curl -sf "http://127.0.0.1:8080/small?[1-500]" | grep -c hello'
	expect_equal 'replies' 500 "$(cat out)"
	expect_match 'nginx  \[nginx: worker process\]' top
}

test_postgresql() {
	serve postgres 'initdb -D /tmp/db --no-sync --no-locale -A trust >&2
		pg_ctl -D /tmp/db -o "-k /tmp" -w start >&2
		pgbench -h 127.0.0.1 -i -q postgres
		pgbench -h 127.0.0.1 -c 4 -t 100 postgres >&2
		psql -h /tmp -At postgres -c "select count(*),
			sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history"
		pg_ctl -D /tmp/db stop >&2; rm -r /tmp/db' --user nobody
	expect_equal 'transactions, and whether the books balance' '400|t' "$(cat out)"
}

test_python() {
	seq 100000 >large
	serve python3 'python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &
		until curl -sf http://127.0.0.1:8000/large >/tmp/copy; do sleep 0.2; done
		cmp /tmp/copy large
		curl -sf "http://127.0.0.1:8000/large?[1-20]" | wc -l; kill $!'
	expect_equal 'lines' 2000000 "$(cat out)"
}

run_tests
