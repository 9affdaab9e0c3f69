//! Parses a time limit, as `MaxTime=` and `--time` write it.

/// Returns minutes, rounded up, or `u64::MAX` for no limit.
pub fn parse_time_limit_minutes(text: &str) -> Option<u64> {
    Some(match parse_time_limit_seconds(text)? {
        u64::MAX => u64::MAX,
        seconds => seconds.div_ceil(60),
    })
}

/// Formats `minutes` as Slurm prints a time limit.
pub fn format_time_limit(minutes: u64) -> String {
    let time = format!("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
    match minutes / (24 * 60) {
        _ if minutes == u64::MAX => "UNLIMITED".into(),
        0 => time,
        days => format!("{days}-{time}"),
    }
}

/// Returns `u64::MAX` for no limit.
pub fn parse_time_limit_seconds(text: &str) -> Option<u64> {
    if ["unlimited", "infinite", "-1"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
    {
        return Some(u64::MAX);
    }
    let fields: Vec<&str> = text.split(['-', ':']).collect();
    // Without days, the first of one or two fields is minutes.
    let seconds_per_unit: &[u64] = if text.contains('-') {
        &[86_400, 3600, 60, 1]
    } else if fields.len() == 3 {
        &[3600, 60, 1]
    } else {
        &[60, 1]
    };
    let mut seconds = 0;
    for (index, field) in fields.iter().enumerate() {
        seconds += u64::from(field.parse::<u32>().ok()?) * seconds_per_unit.get(index)?;
    }
    Some(seconds)
}

#[cfg(test)]
mod tests {
    use super::parse_time_limit_minutes;

    #[test]
    fn parses_every_format() {
        for (text, expected) in [
            ("90", Some(90)),
            ("60:01", Some(61)),
            ("1:00:00", Some(60)),
            ("1-0", Some(1440)),
            ("2-01:30", Some(2970)),
            ("1-0:0:1", Some(1441)),
            ("1h", None),
            ("1:2:3:4", None),
        ] {
            assert_eq!(parse_time_limit_minutes(text), expected, "{text}");
        }
    }
}
