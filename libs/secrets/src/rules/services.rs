//! The shapes of services' keys: a prefix, an alphabet and a length.
//!
//! A distinctive prefix takes any length from somewhat under the real one, since services lengthen
//! their keys. A short or common prefix takes only the real lengths.

use std::ops::RangeInclusive;

use Part::{Run, Text};

/// An alphabet is written as pairs, each the first and the last of a range.
const HEX: &str = "09afAF";
const UUID: &str = "09afAF--";
const UPPER: &str = "09AZ";
const LOWER: &str = "09az";
const BASE62: &str = "09azAZ";
const DIGITS: &str = "09";
const WORD: &str = "09azAZ__--";
const DOTTED: &str = "09azAZ__--..";
const BASE64: &str = "09azAZ++//==__--";
const ANY: &str = "09azAZ++//==__--..::~~%%";
const PATH: &str = "09azAZ__--//@@";
const MORE: usize = usize::MAX;
/// The rule of every service that has none of its own.
pub const OTHER: &str = "service_token";

pub fn is_in(alphabet: &str, byte: u8) -> bool {
    alphabet.as_bytes().chunks_exact(2).any(|range| (range[0]..=range[1]).contains(&byte))
}

#[derive(Clone)]
pub struct KeyShape {
    /// Its name in the commit guard's report and policy.
    pub rule: &'static str,
    pub prefix: &'static str,
    pub(crate) alphabet: &'static str,
    /// Of what follows the prefix.
    pub lengths: RangeInclusive<usize>,
}

impl KeyShape {
    pub fn letters(&self) -> Vec<u8> {
        (0..128).filter(|&byte| is_in(self.alphabet, byte)).collect()
    }
}

/// Prefixes, the alphabet, and the least and the greatest length.
type Row = (&'static str, &'static str, usize, usize);

/// The services that have a rule of their own, which a guard's policy may name.
#[rustfmt::skip]
const NAMED: [(&str, Row); 14] = [
    ("aws_access_key", ("AKIA ASIA ABIA ACCA", UPPER, 16, 16)),
    ("aws_access_key", ("A3T", UPPER, 17, 17)),
    ("github_token", ("ghp_ gho_ ghu_ ghs_ ghr_", BASE62, 20, MORE)),
    ("github_token", ("github_pat_", WORD, 20, MORE)),
    ("google_api_key", ("AIza", WORD, 30, 45)),
    ("npm_token", ("npm_", BASE62, 30, MORE)),
    ("openai_key", ("sk-proj- sk-svcacct- sk-admin- sk-None- sk-service-", WORD, 20, MORE)),
    // Anthropic, OpenRouter and Langfuse; then OpenAI's older keys, and the many that copy them.
    ("openai_key", ("sk-ant- sk-or- sk-or-v1- sk-lf-", WORD, 20, MORE)),
    ("openai_key", ("sk-", WORD, 20, MORE)),
    ("slack_token", ("xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs-", WORD, 10, MORE)),
    ("slack_token", ("xapp- xwfp-", WORD, 10, MORE)),
    ("slack_token", ("xoxd- xoxe.xoxb- xoxe.xoxp-", ANY, 20, MORE)),
    ("stripe_key", ("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", WORD, 10, MORE)),
    ("stripe_key", ("whsec_", BASE64, 20, MORE)),
];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    ("malote_agt_ malote_usr_ malote_dev_", WORD, 20, MORE),
    // Models, and the tools around them.
    ("gsk_", BASE62, 20, MORE),                            // Groq
    ("xai-", WORD, 20, MORE),                              // xAI
    ("hf_ api_org_", BASE62, 30, MORE),                    // Hugging Face
    ("r8_", WORD, 30, MORE),                               // Replicate
    ("pplx-", BASE62, 30, MORE),                           // Perplexity
    ("csk-", BASE62, 30, MORE),                            // Cerebras
    ("nvapi-", WORD, 30, MORE),                            // NVIDIA
    ("fw_", BASE62, 20, MORE),                             // Fireworks
    ("tgp_v1_", WORD, 30, MORE),                           // Together
    ("esecret_", WORD, 20, MORE),                          // Anyscale
    ("pcsk_ pckey_", WORD, 30, MORE),                      // Pinecone
    ("lsv2_pt_ lsv2_sk_ ls__", WORD, 30, MORE),            // LangSmith
    ("llx-", BASE62, 40, MORE),                            // LlamaCloud
    ("tvly-", WORD, 24, MORE),                             // Tavily
    ("jina_", WORD, 40, MORE),                             // Jina
    ("pa-", WORD, 43, 43),                                 // Voyage
    ("fc-", HEX, 32, 32),                                  // Firecrawl
    ("e2b_", HEX, 32, MORE),                               // E2B
    ("rpa_", BASE62, 40, MORE),                            // RunPod
    ("wandb_v1_", WORD, 40, MORE),                         // Weights & Biases
    ("sk_", BASE62, 28, MORE),                             // ElevenLabs, and others
    ("sk_car_", WORD, 20, MORE),                           // Cartesia
    ("apify_api_ apify_ui_", WORD, 30, MORE),              // Apify
    ("ctx7sk-", UUID, 32, MORE),                           // Context7
    ("key_", HEX, 64, 64),                                 // Cursor
    ("ABSK", BASE64, 100, MORE),                           // Amazon Bedrock
    ("bedrock-api-key-", BASE64, 30, MORE),
    // Clouds and hosts.
    ("GOCSPX-", WORD, 20, MORE),                           // Google
    ("ya29.", DOTTED, 30, MORE),
    ("1//0", WORD, 40, MORE),
    ("AQ.Ab", WORD, 40, MORE),
    ("APA91b", WORD, 100, MORE),
    ("amzn.mws.", UUID, 36, 36),                           // Amazon
    ("da2-", LOWER, 26, 26),
    ("IQoJb3JpZ2lu FwoGZXIvYXdz", BASE64, 60, MORE),
    ("LTAI", BASE62, 12, 24),                              // Alibaba
    ("AKID", BASE62, 32, 32),                              // Tencent
    ("AKLT", WORD, 40, 48),                                // Volcengine
    ("AQVN", WORD, 35, 38),                                // Yandex
    ("YC", WORD, 38, 38),
    ("y0_", WORD, 50, MORE),
    ("dop_v1_ doo_v1_ dor_v1_", BASE62, 40, MORE),         // DigitalOcean
    ("HRKU-", WORD, 30, MORE),                             // Heroku
    ("fo1_ fm1a_ fm1r_ fm2_", BASE64, 40, MORE),           // Fly.io
    ("nfp_ nfc_ nfo_ nfu_ nfb_", BASE62, 30, MORE),        // Netlify
    ("vcp_ vci_ vca_ vcr_ vck_", BASE62, 24, MORE),        // Vercel
    ("vercel_blob_rw_", WORD, 30, MORE),
    ("rnd_", BASE62, 24, MORE),                            // Render
    ("cfut_ cfat_ cfk_", BASE62, 40, MORE),                // Cloudflare
    ("v1.0-", UUID, 160, 180),
    ("ddp_ ddw_", BASE62, 36, MORE),                       // Deno
    ("tk-us-", WORD, 48, MORE),                            // Scalingo
    ("sha256~", WORD, 43, 43),                             // OpenShift
    ("tskey-", WORD, 20, MORE),                            // Tailscale
    ("dnkey-", BASE64, 40, MORE),                          // Defined Networking
    ("akab-", WORD, 30, MORE),                             // Akamai
    ("pul-", HEX, 40, 40),                                 // Pulumi
    ("ico-", BASE62, 32, 32),                              // Infracost
    ("SWMTKN-1- SWMKEY-1-", BASE64, 40, MORE),             // Docker Swarm
    // Databases and data.
    ("sb_secret_", WORD, 20, MORE),                        // Supabase
    ("sbp_", WORD, 40, MORE),
    ("pscale_tkn_ pscale_pw_ pscale_oauth_", ANY, 30, MORE), // PlanetScale
    ("npg_", BASE62, 12, MORE),                            // Neon
    ("napi_", LOWER, 50, MORE),
    ("AVNS_", WORD, 16, MORE),                             // Aiven
    ("dapi dose", HEX, 32, 32),                            // Databricks
    ("AstraCS:", ANY, 40, MORE),                           // DataStax
    ("CCDB1_", WORD, 40, MORE),                            // CockroachDB
    ("mdb_sa_sk_", WORD, 30, MORE),                        // MongoDB Atlas
    ("4b1d", BASE62, 38, 38),                              // ClickHouse
    ("cflt", BASE64, 60, 60),                              // Confluent
    ("xau_", BASE62, 30, MORE),                            // Xata
    ("essu_", BASE64, 60, MORE),                           // Elastic
    ("apiv3_", WORD, 60, MORE),                            // InfluxDB
    ("dbtc_ dbtu_", WORD, 30, MORE),                       // dbt
    ("pnu_ pnb_", BASE62, 36, 36),                         // Prefect
    ("KGAT_", HEX, 32, MORE),                              // Kaggle
    // Code, packages and builds.
    ("glpat- gldt- glrt- glrtr- glcbt- glptt- glft- glimt-", DOTTED, 20, MORE), // GitLab
    ("glagent- gloas- glsoat- glffct- glwt- GR1348941", DOTTED, 20, MORE),
    ("gitlab_session=", LOWER, 32, MORE),
    ("ATATT ATCTT", BASE64, 60, MORE),                     // Atlassian
    ("ATBB", BASE62, 28, MORE),
    ("BBDC-", BASE64, 40, MORE),
    ("pypi-", WORD, 32, MORE),                             // PyPI
    ("rubygems_", HEX, 40, MORE),                          // RubyGems
    ("cio", BASE62, 32, 32),                               // crates.io
    ("oy2", LOWER, 43, 43),                                // NuGet
    ("CLOJARS_", BASE62, 50, MORE),                        // Clojars
    ("dckr_pat_ dckr_oat_", WORD, 20, MORE),               // Docker Hub
    ("AKCp", BASE62, 60, 80),                              // JFrog
    ("cmVmdGtu", BASE62, 50, MORE),
    ("CCIPAT_ CCIPRJ_", WORD, 40, MORE),                   // CircleCI
    ("bkua_ bkaa_ bkar_ bkct_ bkpt_ bkpat_", DOTTED, 30, MORE), // Buildkite
    ("sqp_ squ_ sqa_ sqco_", BASE62, 40, MORE),            // Sonar
    ("sgp_ sgd_ slk_", WORD, 40, MORE),                    // Sourcegraph
    ("PMAK- PMAT-", WORD, 26, MORE),                       // Postman
    ("rdme_", LOWER, 60, MORE),                            // ReadMe
    ("ovsxat_ ovsxp_", UUID, 36, 36),                      // Open VSX
    ("sm_pat_ sm_aat_ sm_sat_", BASE62, 16, MORE),         // SettleMint
    ("tr_dev_ tr_prod_ tr_pat_", BASE62, 20, MORE),        // Trigger.dev
    ("signkey-prod- signkey-test-", HEX, 40, MORE),        // Inngest
    ("endr+", BASE62, 16, MORE),                           // Endor Labs
    ("API-", UPPER, 26, 32),                               // Octopus Deploy
    // Keepers of secrets.
    ("hvs. hvb. hvr.", WORD, 24, MORE),                    // Vault
    ("dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", DOTTED, 40, MORE), // Doppler
    ("ops_eyJ", BASE64, 60, MORE),                         // 1Password
    ("AGE-SECRET-KEY-1", UPPER, 50, MORE),                 // age
    ("LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVk", BASE64, 40, MORE), // PEM in base 64
    ("LS0tLS1CRUdJTiBQUklWQVRFIEtFWS", BASE64, 40, MORE),
    ("LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS", BASE64, 40, MORE),
    ("LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZ", BASE64, 40, MORE),
    ("ory_pat_ ory_at_ ory_rt_ ory_st_ ory_wak_", DOTTED, 30, MORE), // Ory
    ("secret-live- secret-test-", BASE64, 30, MORE),       // Stytch
    ("django-insecure-", "!!#&(+--09==@@^_az", 40, MORE),  // Django
    ("base64:", BASE64, 44, 44),                           // Laravel
    // Monitoring.
    ("sntrys_ sntryu_ sntrya_ sntryi_", BASE64, 40, MORE), // Sentry
    ("glc_ glsa_ eyJrIjoi", BASE64, 30, MORE),             // Grafana
    ("NRAK- NRAA- NRII- NRIQ- NRRA- NRJS-", WORD, 19, MORE), // New Relic
    ("dt0c01. dt0s01. dt0s02. dt0s08. dt0s16.", DOTTED, 60, MORE), // Dynatrace
    ("ddapp_ ddpat_", WORD, 30, MORE),                     // Datadog
    ("phx_ phs_", BASE62, 40, MORE),                       // PostHog
    ("hcaik_ hcxik_", LOWER, 50, MORE),                    // Honeycomb
    ("xaat- xapt-", UUID, 36, 36),                         // Axiom
    ("pdus+_", WORD, 30, MORE),                            // PagerDuty
    ("rootly_", HEX, 60, MORE),                            // Rootly
    ("waka_", UUID, 36, 36),                               // WakaTime
    ("api- sdk-", UUID, 36, 36),                           // LaunchDarkly
    ("p8e-", BASE62, 32, 32),                              // Adobe
    // Mail and messages.
    ("SG.", DOTTED, 40, MORE),                             // SendGrid
    ("key-", LOWER, 32, 32),                               // Mailgun
    ("xkeysib- xsmtpsib-", WORD, 60, MORE),                // Brevo
    ("re_", WORD, 30, 36),                                 // Resend
    ("mlsn.", BASE62, 30, MORE),                           // MailerSend
    ("md-", WORD, 22, 22),                                 // Mandrill
    ("SK", HEX, 32, 32),                                   // Twilio
    ("KEY0", WORD, 50, 56),                                // Telnyx
    ("os_v2_app_ os_v2_org_", LOWER, 60, MORE),            // OneSignal
    ("EAAA EAAB EAAC EAAD EAAE EAAF EAAG EAAH EAAI EAAJ EAAK EAAL EAAM", BASE62, 90, MORE), // Meta
    ("IGQVJ IGQWR IGAA", WORD, 90, MORE),
    ("AAAAAAAAAAAAAAAAAAAAA", "09azAZ%%", 80, 100),        // X
    // Addresses that are their own key.
    ("hooks.slack.com/services/ hooks.slack.com/workflows/", PATH, 20, MORE),
    ("hooks.slack.com/triggers/", PATH, 20, MORE),
    ("discord.com/api/webhooks/ discordapp.com/api/webhooks/", PATH, 40, MORE),
    ("webhook.office.com/webhookb2/ outlook.office.com/webhook/", PATH, 60, MORE),
    ("hooks.zapier.com/hooks/catch/", PATH, 12, MORE),
    ("open.feishu.cn/open-apis/bot/v2/hook/", UUID, 36, 36),
    ("infura.io/v3/ g.alchemy.com/v2/", WORD, 20, MORE),
    // Money and trade.
    ("sq0atp- sq0csp- sq0csb-", WORD, 22, MORE),           // Square
    ("EAAA", WORD, 60, 60),
    ("shpat_ shpca_ shppa_ shpss_ shpua_ shptka_", BASE62, 32, MORE), // Shopify
    ("access_token$production$ access_token$sandbox$", "09az$$", 40, MORE), // Braintree
    ("access-production- access-development- access-sandbox-", UUID, 36, 36), // Plaid
    ("FLWSECK- FLWSECK_TEST-", WORD, 12, MORE),            // Flutterwave
    ("rzp_live_", BASE62, 14, MORE),                       // Razorpay
    ("APP_USR-", UUID, 50, MORE),                          // Mercado Pago
    ("aact_prod_ aact_hmlg_", ANY, 40, MORE),              // Asaas
    ("pdl_live_apikey_ pdl_sdbx_apikey_ pdl_ntfset_", BASE64, 30, MORE), // Paddle
    ("polar_oat_ polar_pat_", BASE62, 30, MORE),           // Polar
    ("sk_sbox_", LOWER, 26, MORE),                         // Checkout.com
    ("xnd_production_ xnd_development_", BASE62, 30, MORE), // Xendit
    ("duffel_live_ duffel_test_", BASE64, 40, MORE),       // Duffel
    ("shippo_live_ shippo_test_", HEX, 40, MORE),          // Shippo
    ("EZAK EZTK", BASE62, 54, 54),                         // EasyPost
    ("live_", BASE62, 30, 40),                             // Lob, Mollie
    ("cs_", HEX, 40, 40),                                  // WooCommerce
    ("ramp_sec_", BASE62, 40, MORE),                       // Ramp
    // Work and content.
    ("ntn_", BASE62, 40, MORE),                            // Notion
    ("secret_", BASE62, 43, 43),
    ("lin_api_ lin_oauth_ lin_wh_", BASE62, 30, MORE),     // Linear
    ("figd_ figu_ figr_", WORD, 30, MORE),                 // Figma
    ("pat-na1- pat-na2- pat-eu1- pat-ap1-", UUID, 36, 36), // HubSpot
    ("CFPAT-", WORD, 40, MORE),                            // Contentful
    ("tfp_", ANY, 40, MORE),                               // Typeform
    ("fio-u-", BASE64, 60, MORE),                          // Frame.io
    ("sl.", DOTTED, 130, MORE),                            // Dropbox
    ("sk.eyJ", DOTTED, 50, MORE),                          // Mapbox
    ("5Aep861 3MVG9", DOTTED, 60, MORE),                   // Salesforce
    ("dG9rO", BASE64, 50, 60),                             // Intercom
    ("aio_", BASE62, 28, 28),                              // Adafruit
    ("BBFF- BBUS-", BASE62, 30, MORE),                     // Ubidots
    ("VF.DM. VF.WS.", DOTTED, 40, MORE),                   // Voiceflow
    ("s-s4t2ud- s-s4t2af-", HEX, 64, 64),                  // 42
    ("NF-", BASE62, 32, 32),                               // Nightfall
    ("zpka_", WORD, 40, MORE),                             // Zuplo
    ("flb_live_", BASE62, 20, MORE),                       // Fleetbase
    ("ptla_ ptlc_", BASE62, 40, MORE),                     // Pterodactyl
    ("ptr_", BASE64, 44, 44),                              // Portainer
];

pub fn key_shapes() -> impl Iterator<Item = KeyShape> {
    let rows = NAMED.iter().copied().chain(OTHERS.iter().map(|&row| (OTHER, row)));
    rows.flat_map(|(rule, (prefixes, alphabet, least, most))| {
        prefixes.split(' ').map(move |prefix| KeyShape {
            rule,
            prefix,
            alphabet,
            lengths: least..=most,
        })
    })
}

pub enum Part {
    Text(&'static str),
    /// An alphabet, and the least and the greatest length.
    Run(&'static str, usize, usize),
}

/// Keys whose mark is not at their start.
#[rustfmt::skip]
pub const COMPOUNDS: &[&[Part]] = &[
    // Telegram
    &[Run(DIGITS, 6, 16), Text(":A"), Run(WORD, 33, 35)],
    // Discord
    &[
        Run("MO", 1, 1),
        Run(BASE62, 23, 27),
        Text("."),
        Run(WORD, 6, 6),
        Text("."),
        Run(WORD, 27, 40),
    ],
    // Terraform Cloud
    &[Run(BASE62, 14, 14), Text(".atlasv1."), Run(BASE64, 50, 90)],
    // Mailchimp, and Mailgun
    &[Run(HEX, 32, 32), Text("-us"), Run(DIGITS, 1, 2)],
    &[Run(HEX, 32, 32), Text("-"), Run(HEX, 8, 8), Text("-"), Run(HEX, 8, 8)],
    // Microsoft Entra, and Azure's services
    &[Run("09azAZ__--..~~", 3, 3), Run(DIGITS, 1, 1), Text("Q~"), Run("09azAZ__--..~~", 31, 34)],
    &[Run(BASE62, 52, 52), Text("JQQJ9"), Run(BASE62, 19, 31)],
    // Airtable
    &[Text("pat"), Run(BASE62, 14, 14), Text("."), Run(HEX, 64, 64)],
    // Harness
    &[
        Run("ppss", 1, 1),
        Text("at."),
        Run(WORD, 22, 22),
        Text("."),
        Run(BASE62, 24, 24),
        Text("."),
        Run(BASE62, 20, 20),
    ],
    // New Relic's licence
    &[Run(LOWER, 32, 36), Run("FF", 0, 4), Text("NRAL")],
    // DeepL
    &[Run(UUID, 36, 36), Text(":fx")],
    // MaxMind
    &[Run(BASE62, 6, 6), Text("_"), Run(BASE62, 29, 29), Text("_mmk")],
    // 1Password's secret key
    &[Text("A3-"), Run(UPPER, 6, 6), Text("-"), Run("09AZ--", 29, 30)],
    // Meta's token of an app
    &[Run(DIGITS, 15, 16), Text("|"), Run(WORD, 27, 40)],
    // Yandex
    &[Text("t1."), Run(BASE64, 8, 200), Text("."), Run(WORD, 86, 86)],
    // Zoho
    &[Text("1000."), Run(HEX, 32, 32), Text("."), Run(HEX, 32, 32)],
    // Asana
    &[Run("12", 1, 1), Text("/"), Run("09//", 16, 34), Text(":"), Run(BASE62, 32, 32)],
];
