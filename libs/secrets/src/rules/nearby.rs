//! Keys with no prefix, which only the name of their service gives away: `DATADOG = "…"`,
//! `cohere.Client("…")`, or "the Mailjet key is …".

use std::{collections::HashSet, sync::LazyLock};

use super::services::OTHER;
use crate::{
    Certainty, Finding,
    bytes::{is_among, is_at, is_before, is_line_break, is_quote, skip, skip_back},
    values::is_stand_in,
    words::{JUDGED, looks_random, pieces},
};

const SERVICES: &str = "
    abstractapi abuseipdb accuweather adafruit adobe adyen adzuna agora airbrake airtable aiven
    akamai alchemy algolia alibaba alienvault alphavantage amadeus amplitude anthropic apify
    apilayer apollo appcenter appdynamics appsflyer artifactory asana assemblyai atlassian
    authress autodesk aws aylien azure bamboohr bannerbear baremetrics beamer bigcommerce binance
    bing bintray bitbucket bitfinex bitly bitmex bittrex blazemeter braintree braze brevo
    browserstack bugsnag buildkite bunny calendly censys cerebras chargebee circleci clarifai
    clearbit clickhouse clickup clockify cloudflare cloudinary cloudsmith codacy codeclimate
    codecov cohere coinbase coingecko coinmarketcap confluence confluent contentful convertkit
    courier coveralls crowdin customerio dashscope databricks datadog deepgram deepinfra deepl
    deepseek digitalocean discord disqus dockerhub docusign doppler drone droneci dropbox
    dynatrace easypost elevenlabs etherscan etsy eventbrite exa facebook fastly figma finicity
    finnhub firebase fireworks flickr flutterwave foursquare freshbooks freshdesk fullstory gemini
    geoapify giphy gitea gitter gocardless godaddy grafana groq harness hashicorp helpscout heroku
    hetzner honeybadger honeycomb hubspot huggingface imgur infura instagram intercom ipinfo
    ipstack iterable jenkins jfrog jira jotform jumpcloud klaviyo kraken kucoin lastfm
    launchdarkly linear linkedin linode livekit lob loggly logzio lokalise looker mailchimp
    mailerlite mailgun mailjet mandrill mapbox mapquest mattermost meilisearch meraki mercadopago
    messagebird mistral mixpanel moralis moonshot mux netlify newrelic newsapi nexmo ngrok nytimes
    okta onelogin onesignal openai opencage openweather openweathermap opsgenie pagarme pagerduty
    pagseguro pastebin paypal paystack pexels pinata pinecone pingdom pipedrive pixabay plaid
    plivo polygon postmark pubnub pusher pushover qdrant rapidapi razorpay rebrandly recaptcha
    recurly reddit rollbar salesforce saucelabs scaleway scraperapi scrapingbee sendbird sendgrid
    sendinblue sentry serpapi serper shodan shopify shutterstock signalfx smartsheet snowflake
    snyk sonar sonarcloud sonarqube sparkpost splunk spotify squarespace stackhawk statuspage
    storyblok strava stripe stytch sumo sumologic supabase surveymonkey tavily telegram telnyx
    tmdb todoist togetherai toggl tomtom travis trello twilio twitch twitter typeform typesense
    unsplash uploadcare upstash uptimerobot urlscan vercel vimeo virustotal vonage voyage vultr
    wakatime wandb weatherapi weaviate webex webflow wistia xray yandex yelp youtube zendesk
    zerotier zoho";
const CREDENTIALS: &str = "key apikey token secret password credential credentials auth pat chave";
/// These tell of something else that is as long and as random.
const OTHERS: &str = "
    id ids sid uuid guid sha hash commit rev revision checksum digest integrity version url uri
    http https com io public publishable site event trace request account project app bucket
    fingerprint file path name address";
const LOOKED_BACK: usize = 56;
const SHORTEST: usize = 16;

static NAMES: LazyLock<HashSet<&[u8]>> =
    LazyLock::new(|| SERVICES.split_ascii_whitespace().map(str::as_bytes).collect());

fn is_in_key(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/=".contains(&byte)
}

/// Whether the words before a value say that it is a service's key.
fn is_announced(before: &[u8]) -> bool {
    let words: Vec<_> = pieces(before).map(<[u8]>::to_ascii_lowercase).collect();
    // A name may be written as two words, as `NewRelic` is.
    let ends_name = |index: usize| {
        let two = words[index.saturating_sub(1)..=index].concat();
        NAMES.contains(&words[index][..]) || NAMES.contains(&two[..])
    };
    let Some(service) = (0..words.len()).rfind(|&index| ends_name(index)) else { return false };
    let credential = words.iter().rposition(|word| is_among(word, CREDENTIALS));
    let since = &words[credential.unwrap_or(service).saturating_sub(1)..];
    let is_other =
        |word: &Vec<u8>| is_among(word, OTHERS) && (credential.is_none() || word != b"app");
    let joint = before.iter().rfind(|&&byte| byte != b' ' && !is_quote(byte));
    let is_given = joint.is_some_and(|byte| b"=:(".contains(byte)) && words.len() - service <= 3;
    (credential.is_some() || is_given) && !since.iter().any(is_other)
}

pub fn key_at(text: &[u8], at: usize) -> Option<Finding> {
    if !is_before(text, at, b" \t=:\"'`>") {
        return None;
    }
    let end = skip(text, at, JUDGED, is_in_key);
    let start = &text[at..end];
    let goes_on = is_at(text, end, b"(@")
        || (is_at(text, end, b".:") && text.get(end + 1).is_some_and(u8::is_ascii_alphanumeric));
    let is_assignment =
        start.split(|&byte| byte == b'=').next().is_some_and(|it| !looks_random(it));
    let is_path = start.contains(&b'/') && start.iter().any(|byte| b"-_".contains(byte));
    let is_key = start.len() >= SHORTEST
        && !goes_on
        && !is_assignment
        && !is_path
        && (start.iter().any(u8::is_ascii_digit) || start.len() >= 24)
        && looks_random(start)
        && is_announced(&text[skip_back(text, at, LOOKED_BACK, |it| !is_line_break(it))..at])
        && !is_stand_in(start);
    is_key.then(|| {
        let end = skip(text, end, usize::MAX, is_in_key);
        Finding::new(at..end, OTHER, Certainty::Likely)
    })
}
