//! The files without which a side is not built, though its program exists.
//!
//! A script's interpreter is there whether or not its code was generated. Apache Thrift's
//! `tests.json` has no `requires`, so what its scripts need is listed here.

use crate::lookup::{LookupError, look_up};
use crate::side::Side;
use std::path::{Path, PathBuf};

/// What tells a tree of Apache Thrift from a project that is laid out like one.
const APACHE_FILES: [&str; 2] = ["compiler/cpp/src", "test/ThriftTest.thrift"];

struct ApacheScript {
    /// From the root of the tree.
    workdir: &'static str,
    /// The side's `command` has one of these words.
    words: &'static [&'static str],
    /// Any one of these, in `workdir`, counts as built. The first is what today's build makes.
    products: &'static [&'static str],
}

/// Only what the script cannot run without, so that one which works is never skipped. The other
/// languages have a program or a `workdir` that exists only once they are built.
const APACHE_SCRIPTS: [ApacheScript; 14] = [
    ApacheScript {
        workdir: "test/py",
        words: &["--genpydir=gen-py"],
        products: &["gen-py/ThriftTest"],
    },
    ApacheScript {
        workdir: "test/features",
        words: &["theader_binary.py", "string_limit.py", "container_limit.py"],
        products: &["../../lib/py/build"],
    },
    ApacheScript {
        workdir: "lib/nodejs/test",
        words: &["server.mjs", "client.mjs", "server.js", "client.js"],
        products: &["gen-nodejs", "gen-nodejs-es6", "gen-nodejs-esm"],
    },
    // These two make the folder themselves, so only the files in it tell.
    ApacheScript {
        workdir: "lib/nodets/test",
        words: &["runServer.sh"],
        products: &["../test-compiled/server.js"],
    },
    ApacheScript {
        workdir: "lib/nodets/test",
        words: &["runClient.sh"],
        products: &["../test-compiled/client.js"],
    },
    ApacheScript {
        workdir: "lib/js",
        words: &["test/phantom-client.js"],
        products: &["test/gen-js"],
    },
    ApacheScript { workdir: "test/perl", words: &["-Igen-perl/"], products: &["gen-perl"] },
    ApacheScript {
        workdir: "test/php",
        words: &["TestServer.php", "TestClient.php"],
        products: &["gen-php", "gen-php-classmap"],
    },
    ApacheScript {
        workdir: "test/lua",
        words: &["test_basic_server.lua", "test_basic_client.lua"],
        products: &["gen-lua"],
    },
    ApacheScript {
        workdir: "test/dart",
        words: &["test_client/bin/main.dart"],
        products: &["gen-dart"],
    },
    ApacheScript {
        workdir: "test/erl",
        words: &["./_build/default/lib/thrift_test/ebin"],
        products: &["_build/default/lib/thrift_test/ebin"],
    },
    ApacheScript { workdir: "test/erl", words: &["./ebin"], products: &["ebin"] },
    ApacheScript {
        workdir: "test/netstd",
        words: &["--project=Server/Server.csproj"],
        products: &["Server/bin"],
    },
    ApacheScript {
        workdir: "test/netstd",
        words: &["--project=Client/Client.csproj"],
        products: &["Client/bin"],
    },
];

impl ApacheScript {
    fn is(&self, side: &Side, workdir: &Path) -> bool {
        let root = workdir.ancestors().nth(self.workdir.split('/').count());
        workdir.ends_with(self.workdir)
            && side.command.iter().any(|word| self.words.contains(&word.as_str()))
            && root.is_some_and(|root| APACHE_FILES.iter().all(|file| root.join(file).exists()))
    }
}

impl Side {
    /// A path that this side needs and lacks. `workdir` is its resolved folder.
    pub fn missing_requirement(&self, workdir: &Path) -> Result<Option<PathBuf>, LookupError> {
        let resolve = |path: &str| PathBuf::from_iter(workdir.join(path).components());
        for path in self.requires.iter().map(|path| resolve(path)) {
            if look_up(&path)?.is_none() {
                return Ok(Some(path));
            }
        }
        let mut scripts = APACHE_SCRIPTS.iter().filter(|_| self.requires.is_empty());
        let Some(script) = scripts.find(|script| script.is(self, workdir)) else { return Ok(None) };
        for product in script.products {
            if look_up(&resolve(product))?.is_some() {
                return Ok(None);
            }
        }
        Ok(Some(resolve(script.products[0])))
    }
}
