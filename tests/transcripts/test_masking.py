import json

import pytest

from memory_loop.transcripts.masking import masked

# Put together here, so that no scanner takes this file for a leak.
BODY = "Ab3dEf6hIj9lMn2pQr5tUv8xYz1bCd4fGh7j"
PEM = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"use sk-ant-api03-{BODY} now", "use [masked] now"),
        (f"키는ghp_{BODY}입니다", "키는[masked]입니다"),
        (f"a\\nglpat-{BODY}", "a\\n[masked]"),
        (f"AKIA{BODY[:16].upper()}", "[masked]"),
        (f"eyJ{BODY}.eyJ{BODY}.{BODY}", "[masked]"),
        (f"https://hooks.slack.com/services/T0/B0/{BODY}", "https://hooks.slack.com/services/[masked]"),
        (f"{PEM.format('BEGIN')}\nProc-Type: 4\n{BODY}\n{PEM.format('END')}\nrest", "[masked]\nrest"),
        (f"cut short {PEM.format('BEGIN')}\n{BODY}", "cut short [masked]"),
        ("export DB_PASSWORD=p@ssw0rd && make", "export DB_PASSWORD=[masked] && make"),
        ("DB_PASS=hunter2 STRIPE_KEY=abcdef make", "DB_PASS=[masked] STRIPE_KEY=[masked] make"),
        (f"AWS_SECRET_ACCESS_KEY={BODY}/+a", "AWS_SECRET_ACCESS_KEY=[masked]"),
        (
            f"aws configure set aws_secret_access_key {BODY}",
            "aws configure set aws_secret_access_key [masked]",
        ),
        ('{"apiKey": "two words", "a": 1}', '{"apiKey": [masked], "a": 1}'),
        ("env[\"TOKEN\"]  = 'hunter2'", 'env["TOKEN"]  = [masked]'),
        ('password := "hunter2"', "password := [masked]"),
        ('password = "never closed', "password = [masked] closed"),
        ("psql postgres://me:p@ss@db/app", "psql postgres://me:[masked]@db/app"),
        ("redis://:pw@cache", "redis://:[masked]@cache"),
        ("get /a?access_token=hunter2&b=1", "get /a?access_token=[masked]&b=1"),
        (f"-H 'Authorization: Bearer {BODY}'", "-H 'Authorization: Bearer [masked]'"),
        (f'{{"Authorization": "Basic {BODY}"}}', '{"Authorization": "Basic [masked]"}'),
        ("-H 'X-Api-Key: hunter2'", "-H 'X-Api-Key: [masked]'"),
        ("-H 'Cookie: a=1; sid=hunter2' url", "-H 'Cookie: [masked]' url"),
        ("curl -u me:hunter2 url", "curl -u me:[masked] url"),
        ("mysql -u root -phunter2 app", "mysql -u root -p[masked] app"),
        ("sshpass -p hunter2 ssh a", "sshpass -p [masked] ssh a"),
        ("login --client-secret hunter2", "login --client-secret [masked]"),
        ("curl -su me:hunter2 url", "curl -su me:[masked] url"),
        ("curl -L -ume:hunter2 url", "curl -L -ume:[masked] url"),
        ("curl --user=me:hunter2 url", "curl --user=me:[masked] url"),
        ("docker login -u a -p hunter2 r", "docker login -u a -p [masked] r"),
        ("mongosh -u a -p 'two words'", "mongosh -u a -p [masked]"),
        ("redis-cli -h a -a hunter2 ping", "redis-cli -h a -a [masked] ping"),
        ("npm config set //r/:_authToken hunter2", "npm config set //r/:_authToken [masked]"),
        ('curl "h?key=hunter2&a=1&sig=hunter3"', 'curl "h?key=[masked]&a=1&sig=[masked]"'),
        ("echo hunter2 | sudo -S ls", "echo [masked] | sudo -S ls"),
        ("printf '%s\\n' 'a b'|sudo -k -S ls", "printf '%s\\n' [masked]|sudo -k -S ls"),
        ("echo hunter2 | gh auth login --with-token", "echo [masked] | gh auth login --with-token"),
        ("echo -n pw | docker login --password-stdin", "echo -n [masked] | docker login --password-stdin"),
        ("sudo -S ls <<< hunter2", "sudo -S ls <<< [masked]"),
        ("psql postgres://u:a/p@ss@h/app", "psql postgres://u:[masked]@h/app"),
        ("psql postgres://u:a@p/ss@h/app", "psql postgres://u:[masked]@h/app"),
        ("the password is hunter2", "the password is [masked]"),
        ("비밀번호: hunter2", "비밀번호: [masked]"),
    ],
)
def test_a_secret_is_hidden_and_what_names_it_is_kept(text, expected):
    assert masked(text) == expected
    assert masked(expected) == expected


def test_a_secret_is_hidden_inside_json_that_is_itself_quoted():
    assert "hunter2" not in masked(json.dumps({"body": json.dumps({"password": "hunter2"})}))


@pytest.mark.parametrize(
    "text",
    [
        "git checkout task-refactor-the-whole-parser",
        "git show 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b",
        "max_tokens: 4096",
        "if token == expected",
        'GH_TOKEN="$GITHUB_TOKEN" gh pr list',
        "docker login --password-stdin registry",
        "docker run -u 1000:1000 app",
        "mysql -p app",
        "docker login r && docker run -p 8080:8080 app",
        "redis-cli -p 6379 ping; ls -a docs",
        "echo text | sudo -s tee a",
        'echo "$TOKEN" | gh auth login --with-token',
        "rsync -avu host:folder .",
        "curl -u me https://host/a",
        "http://localhost:$PORT/@me",
        "mkdir -private",
        "http://localhost:3000/@me",
        "sorted(rows, key=length)",
        "Never commit a secret or a password.",
        "비밀번호는 커밋하지 마세요",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text
