// All in one process, so that they share the browser and the large sample.

import "./accessibility.js";
import "./blame.js";
import "./cases.js";
import "./conformance.js";
import "./filters.js";
import "./headline.js";
import "./navigation.js";
