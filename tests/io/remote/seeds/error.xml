  <Error><Code>SlowDown</Code><Message>a secret &amp; more</Message><Details>x</Details><Region>eu-west-1</Region></Error>
