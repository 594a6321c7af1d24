<?xml version="1.0" encoding="UTF-8"?>
<ListBucketResult><Name>b</Name><NextContinuationToken>1/x=</NextContinuationToken><IsTruncated>true</IsTruncated>
<Contents><Key>d/a+b%2B%C3%A9</Key><ETag>&#34;1&#34;</ETag><Size>12</Size></Contents>
<CommonPrefixes><Prefix>d/sub/</Prefix></CommonPrefixes><EncodingType>url</EncodingType></ListBucketResult>
