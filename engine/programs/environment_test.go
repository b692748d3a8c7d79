package programs_test

import "testing"

func TestTestsAgainstLiveSystemsAreNotOrdinary(t *testing.T) {
	expectAll(t, world(map[string]string{"web/package.json": `{"scripts": {"test": "NODE_ENV=production jest --env=production", "build": "tsc && jest", "check": "node test/all.js"}}`}), `
		NODE_ENV=production npm test => command
		NODE_ENV=production npx vitest run => command
		NODE_ENV=production node --test => command
		NODE_ENV=production make test => command
		NODE_ENV=production pytest => command
		make test NODE_ENV=production => command
		export NODE_ENV=production; npm test => command
		NODE_ENV=production; npm test => command
		env NODE_ENV=production timeout 60 sh -c 'npm test' => command
		cross-env NODE_ENV=production jest => command
		if ls x; then export NODE_ENV=production; fi; npm test => command
		cd web && NODE_ENV=production npm run build => command
		cd web && NODE_ENV=production npm run check => command
		NODE_ENV=staging npm test => command
		RAILS_ENV=production rspec => command
		RACK_ENV=demo rake test => command
		APP_ENV=qa; phpunit => command
		MIX_ENV=prod mix test => command
		ASPNETCORE_ENVIRONMENT=Production dotnet test => command
		SPRING_PROFILES_ACTIVE=eu1 ./mvnw test => command
		DJANGO_SETTINGS_MODULE=shop.settings.production pytest => command
		DATABASE_URL=postgres://db.example.com/shop npm test => command
		AWS_PROFILE=main go test ./... => command
		jest --env production => command
		npm test -- --env=production => command
		ng test --configuration production => command
		playwright test --project=staging => command
		playwright test -c playwright.prod.config.ts => command
		php artisan test --env=production => command

		NODE_ENV=production npm run build => edit build
		NODE_ENV=production npm run lint => build
		NODE_ENV=production vite build --mode production => build
		NODE_ENV=production npm run lint && npm test => build
		export NODE_ENV=production; npm run lint; NODE_ENV=test npm test; git add src => build
		cd web && npm test => build
		APP_ENV=testing phpunit => build
		MIX_ENV=test mix test => build
		jest --env=jsdom src/production.test.ts => build
		playwright test --project=products => build
	`)
}

func TestTheFormsThatZedTeachesCostNoReview(t *testing.T) {
	expectAll(t, world(nil), `
		git --no-pager log -n 5 => read
		git --no-pager stash show => read
		git --no-pager blame README.md => read
		git --no-optional-locks status => read
		git --no-pager --no-optional-locks -C src diff --stat => read
		PAGER=cat git show HEAD --stat => read
		GIT_PAGER=cat git branch => read
		PAGER=cat EDITOR=true gh pr view 1 => lookup
		GIT_EDITOR=true git rebase origin/main => build
		GIT_EDITOR=true git rebase --continue => build
		GIT_EDITOR=true git commit --amend => build
		GIT_EDITOR=true git commit -m x => build
		GIT_EDITOR=true git merge main => build
		GIT_EDITOR=true git merge --continue => build
		GIT_EDITOR=true git cherry-pick --continue => build
		GIT_EDITOR=true git revert HEAD => build
		GIT_EDITOR=true git tag -a v1 -m x => build
		GIT_EDITOR=true git pull --rebase => build lookup
		EDITOR=true VISUAL=true git --no-pager commit => build
		GIT_EDITOR=vim git commit => command
		GIT_EDITOR='true; id' git commit => command
		GIT_EDITOR=./true git commit => command
		EDITOR=$X git commit => command
		PAGER='cat .env' git log => veto
		GIT_EDITOR=true git push => network
	`)
}

func TestFoldersInVariables(t *testing.T) {
	expectAll(t, world(nil), `
		export PATH="$HOME/.cargo/bin:$PATH" && cargo test => build
		PATH=$PWD/node_modules/.bin:${PATH} tsc => build
		source ~/.cargo/env && cargo test => build
		GOCACHE=/tmp/cache TMPDIR=/tmp go test ./... => build
		PATH=/tmp/other:$PATH ls => command
		PATH=/usr/bin::$PATH ls => command
		PATH="/usr/bin:$(cat notes.txt)" ls => command
		PATH=/usr/lib/jvm/../../../tmp:$PATH ls => command
		echo x > node_modules/.bin/ls; PATH=$PWD/node_modules/.bin:$PATH ls => command
		CARGO_TARGET_DIR=~/other cargo test => command
		CARGO_TARGET_DIR=drafts cargo clean => command
		CARGO_TARGET_DIR=/tmp/other cargo clean => command
		cp -r src /tmp/cache && GOCACHE=/tmp/cache go test ./... => command
	`)
}
