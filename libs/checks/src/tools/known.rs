//! The tools that are known by name, and what their flags mean. A flag with `=` takes a value.

use super::Kind::{self, Build, Lint, Test};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    Paths,
    /// Go's, where a folder does not stand for those under it.
    Packages,
    /// Of tests.
    Names,
    /// Paths if they look like that, and else names.
    Either,
}

pub(super) struct Tool {
    pub name: &'static str,
    /// Other ways to call it, with commas between them.
    pub aliases: &'static str,
    pub kind: Kind,
    /// The other tools whose lines it prints, with commas between them.
    pub prints: &'static str,
    /// Whether it prints nothing when all is well.
    pub is_silent: bool,
    pub operands: Operands,
    /// It is a check only with one of these.
    pub needs: &'static str,
    /// Flags that change only its output or its speed.
    pub cosmetic: &'static str,
    /// Those that choose tests by name.
    pub naming: &'static str,
    /// Those that leave out something in another way.
    pub limiting: &'static str,
    /// Those that make it check more, or more strictly.
    pub extending: &'static str,
    /// Those whose value is a project or a path.
    pub aiming: &'static str,
    /// Those whose value is the folder to run in.
    pub moving: &'static str,
    /// The others that take a value.
    pub valued: &'static str,
    /// With one of these it checks nothing.
    pub idle: &'static str,
}

pub(super) const COSMETIC: &str = "-- -v -vv -vvv -q -qq --verbose --quiet --silent --color \
    --colors --no-color --no-colors --reporter= --reporters= --format= --output-format= \
    --no-progress --bail --fail-fast --no-fail-fast --no-cache --no-coverage \
    --timeout= --jobs= --workers= --ci --fix --write";
pub(super) const IDLE: &str =
    "--help -h -help --version --list --dry-run --watch --watchAll --init";

const fn tool(name: &'static str, kind: Kind) -> Tool {
    Tool {
        name,
        aliases: "",
        kind,
        prints: "",
        is_silent: false,
        operands: Operands::Paths,
        needs: "",
        cosmetic: "",
        naming: "",
        limiting: "",
        extending: "",
        aiming: "",
        moving: "",
        valued: "",
        idle: "",
    }
}

const fn silent(name: &'static str, kind: Kind) -> Tool {
    Tool { is_silent: true, ..tool(name, kind) }
}

const CARGO: Tool = Tool {
    prints: "cargo build",
    operands: Operands::Names,
    cosmetic: "--message-format= --color= -j= --locked --offline --frozen --nocapture --no-capture \
        --show-output --test-threads= --target-dir= --exact",
    limiting: "-p= --package= --exclude= --lib --bins --bin= --test= --tests --example= --doc \
        --skip= --ignored -E= --no-run -A=",
    extending: "--workspace --all --all-targets --all-features --features= -F= --ignored \
        --include-ignored --no-default-features -D= -W= --target=",
    aiming: "--manifest-path=",
    valued: "--profile=",
    ..tool("cargo build", Build)
};

const GO: Tool = Tool {
    prints: "go build",
    operands: Operands::Packages,
    cosmetic: "-o= -count= -timeout= -json -p= -parallel= -failfast -cover -coverprofile= \
        -covermode= -coverpkg= -benchmem -trimpath",
    naming: "-run=",
    limiting: "-short -skip= -c",
    extending: "-race -tags= -bench= -fuzz=",
    moving: "-C=",
    valued: "-benchtime= -ldflags= -gcflags= -mod= -cpu= -cpuprofile= -memprofile= -fuzztime=",
    idle: "-list=",
    ..silent("go build", Build)
};

const JAVASCRIPT: Tool = Tool {
    prints: "tsc",
    cosmetic: "--run --runInBand -i --maxWorkers= --forceExit --detectOpenHandles \
        --passWithNoTests --testTimeout= --test-reporter= -R= --exit --test",
    naming: "-t= --testNamePattern= --test-name-pattern= -g= --grep= --filter=",
    limiting: "--changed --onlyChanged -o --shard= --project= --selectProjects= --exclude= \
        --testPathIgnorePatterns= --findRelatedTests --last-failed --only",
    extending: "--config= -c=",
    aiming: "--testPathPattern= --testPathPatterns=",
    valued: "--require= -r= --import= --retries= --preload=",
    idle: "--listTests",
    ..tool("jest", Test)
};

const DOTNET: Tool = Tool {
    prints: "dotnet build",
    cosmetic: "-v= --verbosity= --nologo -nologo --logger= -l= -clp -m --no-restore --no-build \
        --no-incremental --results-directory= -tl --tl --collect=",
    naming: "--filter=",
    aiming: "--project= --solution=",
    valued: "-c= --configuration= -f= --framework= -r= --runtime= -o= --output=",
    idle: "--list-tests -t",
    ..tool("dotnet build", Build)
};

const C: Tool = Tool {
    aliases: "cc,g++,c++,clang,clang++",
    prints: "compiler",
    cosmetic: "-o=",
    valued: "-I= -L= -x= -include= -framework=",
    idle: "-E",
    ..silent("gcc", Build)
};

pub(super) const MAVEN: Tool = Tool {
    prints: "maven",
    cosmetic: "-B --batch-mode -o --offline -e -X -ntp --no-transfer-progress -T= -U",
    naming: "-Dtest= -Dit.test=",
    limiting: "-pl= --projects= -rf= -Dgroups= -DexcludedGroups=",
    extending: "-P=",
    aiming: "-f= --file=",
    valued: "-s= -D=",
    ..tool("mvn", Test)
};

pub(super) const GRADLE: Tool = Tool {
    prints: "gradle,compiler",
    cosmetic: "--info -i --stacktrace --console= --no-daemon --offline --continue --rerun-tasks",
    naming: "--tests=",
    limiting: "-x= --exclude-task=",
    moving: "-p= --project-dir=",
    ..tool("gradle", Test)
};

/// What a script is given may be meant for any runner.
pub(super) const SCRIPT: Tool = Tool {
    operands: Operands::Either,
    naming: "-t= -k= -g= -run= --testNamePattern= --grep=",
    ..JAVASCRIPT
};

/// Of two whose names begin alike, the longer comes first.
pub(super) const TOOLS: &[Tool] = &[
    Tool {
        aliases: "py.test",
        cosmetic: "-x -s -l -r= -ra -rA -rf -rs -rfE --tb= --no-header --no-summary --maxfail= \
            --exitfirst --durations= --color= --capture= --showlocals --disable-warnings -n= -p= \
            --cov-report= --no-cov --junitxml= --junit-xml= --log-cli-level= --ff",
        naming: "-k=",
        limiting: "-m= --lf --last-failed --ignore= --ignore-glob= --deselect= --sw",
        extending: "--doctest-modules --cov-fail-under=",
        valued: "-c= -o= -W= --rootdir=",
        idle: "--collect-only --co --fixtures --markers",
        ..tool("pytest", Test)
    },
    Tool {
        aliases: "unittest discover",
        operands: Operands::Names,
        cosmetic: "-b -f --buffer --failfast",
        naming: "-k=",
        limiting: "-p=",
        aiming: "-s=",
        valued: "-t=",
        ..tool("unittest", Test)
    },
    Tool { name: "cargo test", aliases: "cargo t,cargo nextest run", kind: Test, ..CARGO },
    Tool { name: "cargo check", aliases: "cargo c", ..CARGO },
    Tool { name: "cargo clippy", kind: Lint, ..CARGO },
    Tool { name: "cargo fmt", needs: "--check", prints: "", is_silent: true, kind: Lint, ..CARGO },
    Tool { aliases: "cargo b", ..CARGO },
    Tool { name: "go test", aliases: "gotestsum", kind: Test, is_silent: false, ..GO },
    Tool { name: "go vet", kind: Lint, ..GO },
    Tool { name: "staticcheck", kind: Lint, ..GO },
    GO,
    Tool {
        aliases: "golangci-lint run",
        prints: "go build",
        limiting: "--new --new-from-rev= --enable-only= --disable= -D= --fast-only",
        extending: "--enable= -E=",
        valued: "-c= --config= --default=",
        ..silent("golangci-lint run", Lint)
    },
    JAVASCRIPT,
    Tool { name: "vitest", aliases: "vitest run", ..JAVASCRIPT },
    Tool { name: "mocha", ..JAVASCRIPT },
    Tool { name: "ava", ..JAVASCRIPT },
    Tool { name: "bun test", ..JAVASCRIPT },
    Tool { name: "deno test", ..JAVASCRIPT },
    Tool { name: "playwright test", ..JAVASCRIPT },
    Tool { name: "cypress run", ..JAVASCRIPT },
    Tool { name: "node", aliases: "tsx", needs: "--test", prints: "tap", ..JAVASCRIPT },
    Tool { prints: "tap", naming: "-f= --filter=", cosmetic: "--tap -t -p", ..tool("bats", Test) },
    Tool { name: "dotnet test", kind: Test, ..DOTNET },
    DOTNET,
    Tool { naming: "-e=", limiting: "--tag= -t= --only-failures", ..tool("rspec", Test) },
    Tool { aliases: "rake test", naming: "-n= --name=", ..tool("rails test", Test) },
    Tool {
        aliases: "pest,php artisan test",
        naming: "--filter=",
        limiting: "--group= --testsuite= --exclude-group=",
        valued: "-c=",
        ..tool("phpunit", Test)
    },
    Tool { limiting: "--only= --exclude= --failed --stale", ..tool("mix test", Test) },
    tool("mix compile", Build),
    Tool {
        prints: "compiler",
        naming: "--filter=",
        limiting: "--skip=",
        ..tool("swift test", Test)
    },
    Tool { prints: "compiler", valued: "-c=", ..tool("swift build", Build) },
    Tool {
        prints: "compiler,swift test",
        operands: Operands::Names,
        limiting: "-scheme= -target= -only-testing -skip-testing",
        valued: "-destination= -project= -workspace= -configuration= -sdk= -derivedDataPath=",
        idle: "-list -version -showBuildSettings -showdestinations -showsdks",
        ..tool("xcodebuild", Build)
    },
    Tool {
        cosmetic: "--output-on-failure -V -VV -j=",
        naming: "-R=",
        limiting: "-E= -L= --rerun-failed",
        moving: "--test-dir=",
        valued: "-C= --preset=",
        idle: "-N",
        ..tool("ctest", Test)
    },
    Tool {
        prints: "compiler",
        cosmetic: "-j= --parallel",
        limiting: "--target= -t=",
        valued: "--config= --preset=",
        ..tool("cmake --build", Build)
    },
    C,
    Tool { prints: "compiler", valued: "-d= -cp=", ..silent("javac", Build) },
    Tool { prints: "cargo build", cosmetic: "-o=", valued: "--edition=", ..silent("rustc", Build) },
    Tool { aliases: "py_compile", valued: "-x=", ..tool("compileall", Build) },
    Tool {
        aliases: "vue-tsc,tsgo",
        cosmetic: "--noEmit --pretty --incremental",
        extending: "--strict -b --build",
        aiming: "-p= --project=",
        idle: "-v -w --showConfig",
        ..silent("tsc", Build)
    },
    Tool {
        cosmetic: "-f= --cache",
        extending: "--max-warnings=",
        valued: "--ext= -c= --config= --rule=",
        ..silent("eslint", Lint)
    },
    Tool {
        aliases: "biome ci,ultracite check",
        cosmetic: "--unsafe --max-diagnostics=",
        limiting: "--changed --staged --only=",
        ..tool("biome check", Lint)
    },
    Tool { prints: "biome check", ..tool("biome lint", Lint) },
    tool("oxlint", Lint),
    tool("deno lint", Lint),
    tool("deno check", Build),
    Tool { needs: "--check -c", ..tool("prettier", Lint) },
    Tool {
        prints: "flake8",
        limiting: "--select= --ignore= --exclude= --exit-zero",
        extending: "--extend-select=",
        valued: "--config=",
        ..tool("ruff check", Lint)
    },
    Tool { needs: "--check --diff", prints: "black", ..tool("ruff format", Lint) },
    Tool { needs: "--check", ..tool("black", Lint) },
    Tool { limiting: "--select= --ignore= --exit-zero", ..silent("flake8", Lint) },
    Tool { prints: "flake8", limiting: "--disable=", ..tool("pylint", Lint) },
    Tool {
        cosmetic: "--pretty --show-error-codes --no-error-summary",
        limiting: "-p= -m= --exclude=",
        extending: "--strict",
        valued: "--config-file= --python-version=",
        ..tool("mypy", Lint)
    },
    Tool { aliases: "basedpyright", aiming: "-p= --project=", ..tool("pyright", Lint) },
    Tool { cosmetic: "-f=", limiting: "-e= -S=", valued: "-s=", ..silent("shellcheck", Lint) },
    Tool { limiting: "--only=", ..tool("rubocop", Lint) },
];
