//! The product and version that a cluster runs.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Product {
    OpenSearch,
    Elasticsearch,
}

/// Each product, with its name and the major versions that have the modelled election protocol.
/// `Display` indexes this by [`Product`], so the two must be in the same order.
const PRODUCTS: [(Product, &str, RangeInclusive<u8>); 2] =
    [(Product::OpenSearch, "opensearch", 1..=3), (Product::Elasticsearch, "elasticsearch", 7..=9)];

/// A product and version, which decide the settings' defaults and ranges, and some rules of the
/// protocol.
///
/// Parse one from text such as `"elasticsearch 8.15"`. A patch number is ignored, and a major
/// version alone stands for its last release. Anything but OpenSearch 1 to 3 or Elasticsearch 7 to
/// 9 is an error. The default is `"opensearch 3.5"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Server {
    product: Product,
    major: u8,
    minor: Option<u8>,
}

impl Default for Server {
    fn default() -> Self {
        Self { product: Product::OpenSearch, major: 3, minor: Some(5) }
    }
}

impl Server {
    pub(crate) fn is_opensearch_from(self, major: u8, minor: u8) -> bool {
        self.product == Product::OpenSearch && self.is_from(major, minor)
    }

    pub(crate) fn is_elasticsearch_from(self, major: u8, minor: u8) -> bool {
        self.product == Product::Elasticsearch && self.is_from(major, minor)
    }

    /// Whether this version is the given one or later. With no minor number it is the last release
    /// of its major version, and so later than any minor.
    fn is_from(self, major: u8, minor: u8) -> bool {
        (self.major, self.minor.unwrap_or(u8::MAX)) >= (major, minor)
    }

    fn read(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let (product, name, majors) = PRODUCTS.into_iter().find(|p| text.starts_with(p.1))?;
        let version = text[name.len()..].trim_start_matches([' ', '-', ':']);
        let version = version.strip_suffix(".x").unwrap_or(version);
        let numbers: Vec<u8> = version.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let (major, minor) = (numbers[0], numbers.get(1).copied());
        (majors.contains(&major) && numbers.len() <= 3).then_some(Self { product, major, minor })
    }
}

impl FromStr for Server {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text).ok_or_else(|| {
            let known =
                PRODUCTS.map(|(_, name, all)| format!("{name} {} to {}", all.start(), all.end()));
            Error::Invalid(format!(
                "server must be {}, as in \"elasticsearch 8.15\", got {:?}",
                known.join(" or "),
                format!("{text:.40}")
            ))
        })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", PRODUCTS[self.product as usize].1, self.major)?;
        self.minor.iter().try_for_each(|minor| write!(f, ".{minor}"))
    }
}
